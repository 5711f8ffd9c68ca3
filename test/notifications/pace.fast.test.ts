import t from 'tap'
import { HOLD, Pace } from '../../src/notifications/pace.ts'
import { serverCall } from '../../src/simulator/calls.ts'
import { approvalRequired, completed } from '../../src/simulator/deliveries.ts'
import { globalId } from '../../src/store/ids.ts'
import { jsonKind } from '../../src/store/kind.ts'
import { DAY, HOUR, MINUTE, SECOND } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { deployInProcess, startInProcess } from '../fixtures/in-process.ts'
import { notificationsCounted } from '../fixtures/observe.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'

const OK = { status: 200, body: 'ok' }
const NOTIFY_ON = 'call.ended,call.approval_required'
const throttling = (seconds) => ({ status: 429, headers: { 'retry-after': String(seconds) } })
const allowanceOf = (pace) => pace.allowance(async () => false)

/** A deployment whose first notification has been answered 429, and whose later ones are taken. */
async function throttled(t, settings, seconds) {
  const clock = controlClock(t)
  const peer = await during(
    t,
    startPeer(() => throttling(seconds)),
  )
  const deployment = await deployInProcess(t, { ...settings, NOTIFY_URL: peer.url, NOTIFY_ON })
  const paceNow = () => new Pace(deployment.replicas[0].app.database, new URL(peer.url))
  const isHeld = async () => (await paceNow().allowance(async () => true)) === 0
  await deployment.here.record(completed(serverCall()))
  await until('the hold is stored', isHeld)
  const times = []
  peer.respond = () => {
    times.push(Date.now())
    return OK
  }
  return { ...deployment, clock, peer, times, paceNow }
}

testOnBothStores(t, 'after a 429', async (t, store) => {
  await t.test('replicas take turns, approvals first, and later go at full speed again', async (t) => {
    const { here, there, clock, peer, times, paceNow } = await throttled(t, store.fleeting(), 600)
    await there.record(completed(serverCall()))
    const ended = Array.from({ length: 20 }, () => serverCall())
    for (const call of ended) await here.record(approvalRequired(call, inSeconds(9000)))
    await there.record(approvalRequired(serverCall(), inSeconds(9000)))
    for (const call of ended) await here.record(completed(call))
    t.equal(peer.requests.length, 1, 'nothing goes during the Retry-After')

    clock.advance(601 * SECOND)
    const [, ...sent] = await peer.received(4, { timeoutMs: 15_000 })
    t.strictSame(
      sent.slice(0, 3).map(({ body }) => body.type),
      ['call.approval_required', 'call.ended', 'call.ended'],
      'and those that are outdated use up no turn',
    )
    t.ok(times[2] - times[0] > 1.5 * SECOND, 'a second apart')

    clock.advance(MINUTE)
    await peer.received(24)
    t.equal(await allowanceOf(paceNow()), Number.POSITIVE_INFINITY)
  })

  await t.test('a change of NOTIFY_URL ends the hold', async (t) => {
    const { restart } = await throttled(t, store.fresh(), 20 * 3600)
    const next = await during(t, startPeer())
    await restart({ NOTIFY_URL: next.url })
    t.match(await next.received(1), [{ body: { type: 'call.ended' } }])
  })

  await t.test('the hold outlasts a restart, and does not hide what expires during it', async (t) => {
    const deployment = await throttled(t, store.fresh(), 48 * 3600)
    await deployment.restart()
    deployment.clock.advance(23 * HOUR)
    t.equal(await allowanceOf(deployment.paceNow()), 0)
    deployment.clock.advance(1.1 * HOUR)
    await until('it is counted', async () => (await notificationsCounted(deployment, 'expired')) === 1)
    t.equal(deployment.peer.requests.length, 1)
  })
})

t.test('an approval does not wait for notices that hang', async (t) => {
  const peer = await during(
    t,
    startPeer(({ body }) => (body.type === 'call.ended' ? 'hang' : OK)),
  )
  const { api } = await during(t, startInProcess({ NOTIFY_URL: peer.url, NOTIFY_ON }))
  for (let n = 0; n < 20; n++) await api.record(completed(serverCall()))
  await peer.received(8)
  await api.record(approvalRequired(serverCall(), inSeconds(600)))
  t.equal((await peer.received(9, { timeoutMs: 8000 }))[8].body.type, 'call.approval_required')
})

// Nothing is posted to these URLs.
testOnBothStores(t, 'the pace', async (t, store) => {
  async function pacesFor(t, url) {
    const { replicas } = await deployInProcess(t, store.fleeting())
    const databases = [replicas[0], replicas.at(-1)].map(({ app }) => app.database)
    return [...databases.map((database) => new Pace(database, new URL(url))), databases[0]]
  }

  await t.test("of Slack's hosts is one a second, however many ask", async (t) => {
    const clock = controlClock(t)
    for (const host of ['hooks.slack.com', 'HOOKS.slack-gov.com.']) {
      const [one, other] = await pacesFor(t, `https://${host}/services/x`)
      const turns = async () => (await Promise.all([one, other, one, other].map(allowanceOf))).sort()
      t.strictSame(await turns(), [0, 0, 0, 1], host)
      clock.advance(SECOND)
      t.strictSame(await turns(), [0, 0, 0, 1])
    }
    const [lookalike] = await pacesFor(t, 'https://notslack.com/slack.com')
    t.equal(await allowanceOf(lookalike), Number.POSITIVE_INFINITY)
  })

  await t.test('keeps only the length of a hold that was set while the clock was ahead', async (t) => {
    const clock = controlClock(t)
    const [one, other] = await pacesFor(t, 'https://chat.example/hook')
    clock.set(Date.now() + 365 * DAY)
    await one.noteAnswer(Date.now(), 503, 10 * MINUTE)
    clock.set(Date.now() - 365 * DAY)
    t.equal(await allowanceOf(other), 0)
    clock.advance(9 * MINUTE)
    t.equal(await allowanceOf(one), 0)
    clock.advance(2 * MINUTE)
    t.equal(await allowanceOf(one), Number.POSITIVE_INFINITY)
  })

  await t.test("obeys format 1's hold, for the URL that it finds", async (t) => {
    const [pace, , database] = await pacesFor(t, 'https://chat.example/hook')
    const id = globalId(HOLD, 'notifications')
    await database.transact(id, (transaction) => transaction.put(jsonKind('h', 'holds'), id, Date.now() + HOUR))
    t.strictSame([await allowanceOf(pace), await allowanceOf(pace)], [0, 0])
    t.equal(await allowanceOf(new Pace(database, new URL('https://chat.example/other'))), Number.POSITIVE_INFINITY)
  })
})
