import t from 'tap'
import { clientCall, resultFor, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { DAY, MINUTE, SECOND } from '../../src/support/units.ts'
import { Recorder } from '../../src/webhooks/recorder.ts'
import { downloadBackup, restoreInto } from '../backup/fixtures.ts'
import { controlClock } from '../fixtures/clock.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { deployInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import { foundInStore } from '../fixtures/stored-text.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { stage } from '../gateway/stage.ts'
import { AT_WORK, loadEmbedded, redisFor, startOn } from '../migrations/recordings.ts'
import { bearer, COME_BACK_LATER, DEFERRED, OPERATORS, startRunning } from '../tools/running.ts'

const userId = 'gone-user'
const GONE = /gone-\w+/
let count = 0
/** Every text in it is marked. */
const theirs = (details = {}) => ({
  userId,
  conversationKey: `gone-conversation${++count}`,
  id: 'gone-id',
  runId: 'gone-run',
  argumentsJson: { note: `gone-note${count}` },
  ...details,
})
const erase = async (api, target = { userId }, query = '') => (await api.post(`/v1/erasures${query}`, target)).body
const outcomeOf = async (api, delivery) => (await api.deliver(delivery)).body.outcome

testOnBothStores(t, "erasing a user removes all of theirs, and none of the others'", async (t, store) => {
  const clock = controlClock(t)
  const settings = { ...store.fresh(), OPERATOR_TOKENS: `dana=${OPERATORS.dana}` }
  const { here, there, replicas, restart } = await deployInProcess(t, settings)
  const inShared = (details) => serverCall(theirs({ conversationKey: 'shared', id: 'call_0', ...details }))
  const others = [inShared({ userId: 'eli', runId: 'r', argumentsJson: {} }), serverCall({ userId: undefined })]
  const [finished, open, unnamed] = [inShared(), inShared(), inShared({ userId: undefined })]
  const [loose, asking] = [serverCall(theirs({ conversationKey: undefined })), serverCall(theirs())]
  const conflicts = Array.from({ length: 10 }, (_, n) => completed(unnamed, { note: `gone-conflict${n}` }))
  const events = [
    ...[finished, open, unnamed, loose, loose].map((call) => started(call)),
    completed(finished, { note: 'gone-result' }),
    approvalRequired(asking, inSeconds(60)),
    ...conflicts,
  ]
  for (const event of [...others.map((call) => started(call)), ...events]) await here.record(event)
  const unreadable = { who: userId, toolCall: 'gone-text' }
  for (const body of [
    JSON.stringify(unreadable).replace('-user', '\\u002duser').slice(0, -1),
    { message: JSON.stringify(unreadable) },
    { who: 'eli', toolCall: 1 },
  ])
    t.equal((await here.deliver(body)).status, 400)
  await here.deliver({ toolCall: 'gone-header' }, { 'x-user': userId })
  const kept = (await here.calls()).filter(({ argumentsJson }) => !argumentsJson.note)

  t.equal((await here.post('/v1/erasures', { userId }, bearer(OPERATORS.dana))).status, 403)
  for (const body of [{}, { userId: '' }, { userId, conversationKey: 'shared' }])
    t.equal((await here.post('/v1/erasures', body)).status, 400)
  t.strictSame(await erase(there, { userId }, '?dryRun=true'), { calls: 5, deliveries: 4 })
  t.match(await foundInStore(settings, GONE), { length: Number, 0: 'gone-conflict0' })
  t.strictSame(await erase(there), { calls: 5, deliveries: 4 })
  t.strictSame(await foundInStore(settings, GONE), [])
  t.strictSame(await erase(here), { calls: 0, deliveries: 0 })
  t.match(
    replicas.at(-1).logs.find(({ action }) => action === 'erase'),
    { by: 'api', count: 5 },
  )
  t.notMatch(replicas.at(-1).output, GONE)

  const [backup, fresh] = [await downloadBackup(replicas[0]), store.fresh()]
  await restart(fresh, () => restoreInto(fresh, backup))
  const late = [completed(open), completed({ ...asking, argumentsJson: { note: 'gone-edited' } })]
  for (const event of [...events, ...late, ...late]) t.equal(await outcomeOf(here, event), 'duplicate')
  await here.post('/v1/quarantine/replay')
  t.strictSame(await there.calls(), kept)
  t.match(await there.stats(), { total: 2, quarantined: 1 })
  t.strictSame([(await there.read('/v1/approvals')).calls, await foundInStore(fresh, GONE)], [[], []])
  t.equal(await outcomeOf(here, started(inShared())), 'recorded', 'a new call is taken')

  clock.advance(8 * DAY)
  await replicas[0].sweep()
  t.equal(await outcomeOf(here, events[0]), 'recorded', 'the digests go after RETENTION')
})

testOnBothStores(t, 'an erasure holds while runs, results and notifications are in flight', async (t, store) => {
  const clock = controlClock(t)
  const inbox = await during(
    t,
    startPeer(() => ({ status: 503 })),
  )
  const settings = { ...store.fresh(), NOTIFY_URL: inbox.url, REDACT: 'note', UPSTREAM_TIMEOUT: '1s' }
  const { here, there, platform, handler, replicas, start } = await startRunning(t, settings, {
    pay: { approval: true },
    lookup_order: {},
  })
  const held = await start([], theirs({ name: 'pay' }))
  const queued = await start([COME_BACK_LATER], theirs())
  const running = await start(['hang'], theirs())
  const deferred = await start([DEFERRED], theirs())
  const [retried, sending] = [await start([], theirs({ name: 'photo' })), await start([], theirs({ name: 'photo' }))]
  const submit = ({ call }) =>
    here.submit(submissionFor(call, { photo: 'gone-photo' }), { 'idempotency-key': 'gone-key' })
  retried.misbehave('submit', COME_BACK_LATER)
  t.equal((await submit(retried)).status, 202)
  await Promise.all([queued.execution('queued', 1), running.asked(), deferred.execution('deferred'), inbox.received()])
  sending.misbehave('submit', 'time-out')
  const [submitting, waiting] = [submit(sending), here.get(`/v1/calls/${held.key}?wait=1m`)]
  await until('the result is on its way', () => sending.submits().length)

  t.strictSame(await erase(there), { calls: 6, deliveries: 0 })
  t.strictSame(await foundInStore(settings, GONE), [])
  t.equal((await waiting).status, 404)
  await submitting
  const { path, token } = deferred.requests()[0].body.callback
  t.equal((await here.send('POST', path, { note: 'gone-late' }, bearer(token))).status, 404)
  t.equal((await held.decide({ approve: true })).status, 404)
  t.equal((await submit(retried)).status, 410)
  for (const { delivery } of [held, queued, running]) t.equal(await outcomeOf(here, delivery), 'duplicate')

  inbox.respond = () => ({ status: 200 })
  inbox.requests.length = 0
  clock.advance(2 * MINUTE)
  const other = await start([], { name: 'pay' })
  await until("another call's notification is sent", () =>
    inbox.requests.some(({ body }) => body.call.key === other.key),
  )
  // A stop waits for every request in hand, so it would hang on a handler that was not cancelled.
  await Promise.all(replicas.map((replica) => replica.stop()))
  t.strictSame([handler.requests.length, platform.applied, await foundInStore(settings, GONE)], [3, [], []])
  t.notMatch(inbox.requests.map(({ text }) => text).join(), GONE)
})

testOnBothStores(t, 'events that race an erasure bring no call back', async (t, store) => {
  const settings = store.fresh()
  const { here, there } = await deployInProcess(t, settings)
  const calls = Array.from({ length: 150 }, (_, n) =>
    serverCall(theirs({ conversationKey: `gone-conversation${n % 10}` })),
  )
  await here.deliver(calls.map((call) => started(call)))
  const sending = calls.flatMap((call) => [completed(call), started(call)]).entries()
  const senders = [here, there, here, there].map(async (api) => {
    for (const [, event] of sending) await api.record(event)
  })
  const [report] = await Promise.all([erase(there), ...senders])
  t.strictSame([report.calls, await here.calls()], [150, []])
  await erase(here)
  t.strictSame(await foundInStore(settings, GONE), [])
})

testOnBothStores(t, 'a replay that has read a delivery does not record it after the erasure', async (t, store) => {
  const settings = store.fresh()
  const { here, there, restart } = await deployInProcess(t, { ...settings, ENVELOPE_PAYLOAD: '/nowhere' })
  t.equal((await here.deliver(started(serverCall(theirs())))).status, 400)
  await restart({ ENVELOPE_PAYLOAD: '' })
  const { recordAll } = Recorder.prototype
  t.capture(Recorder.prototype, 'recordAll', async function (...args) {
    t.strictSame(await erase(there), { calls: 0, deliveries: 1 })
    return recordAll.apply(this, args)
  })
  t.match((await here.post('/v1/quarantine/replay')).body, { replayed: 0, remaining: 0 })
  t.strictSame([await here.calls(), await foundInStore(settings, GONE)], [[], []])
})

testOnBothStores(t, 'a watch ends, and a listing revives no call', async (t, store) => {
  const { platform, api, settings, message, after, list, jobOf, ran } = await stage(t, store.fresh())
  const held = clientCall(theirs({ name: 'refund' }))
  const { conversationKey } = held
  const photo = clientCall(theirs({ conversationKey, id: 'gone-photo', name: 'take_photo' }))
  for (const call of [held, photo]) void platform.awaitResult(call)
  await message(held)
  await list(photo)
  await message({ conversationKey: 'gone-silent', userId })
  t.strictSame(await erase(api, { conversationKey }), { calls: 1, deliveries: 0 })
  t.strictSame([await jobOf(held), await foundInStore(settings, /gone-(?!user)\w+/)], [undefined, ['gone-silent']])
  await erase(api)
  t.strictSame(await foundInStore(settings, GONE), [], 'a user is forgotten where they have no call')

  await message(held)
  for (const ms of [SECOND, MINUTE]) await after(ms, held)
  t.strictSame([await api.calls(), ran()], [[], []])
  t.equal(await outcomeOf(api, ended(held, { status: 'TIMED_OUT' })), 'duplicate')
  const { body } = await api.submit({
    conversationKey,
    results: [held, photo].map((call) => resultFor(call, { a: 1 })),
  })
  t.match(body.results, [{ toolCallId: held.id, state: 'superseded' }, { state: 'delivered' }])
})

t.test("another user's approval in the same conversation is still watched", async (t) => {
  const { platform, api, after, ran } = await stage(t)
  const calls = [userId, 'eli'].map((userId) =>
    clientCall({ conversationKey: 'shared', userId, argumentsJson: { userId } }),
  )
  for (const call of calls) {
    void platform.holdForApproval(call, inSeconds(300))
    await api.record(approvalRequired(call, inSeconds(300)))
  }
  t.match(await erase(api), { calls: 1 })
  for (const call of calls) platform.approve(call)
  await after(6 * SECOND, calls[1])
  t.strictSame(ran(), [{ userId: 'eli' }])
})

async function erasesFormat1(t, recording) {
  const { api } = await startOn(t, recording)
  const { calls } = recording.contents
  t.match(await erase(api, { userId: 'user_1' }), { calls: calls.filter(({ userId }) => userId === 'user_1').length })
  const bodies = calls.filter(({ userId }) => userId).flatMap(({ events }) => events.map(({ body }) => body))
  for (const body of bodies) t.equal(await outcomeOf(api, body), 'duplicate')
  t.strictSame(
    (await api.calls()).map(({ userId }) => userId),
    [null, null, null],
  )
  const settings = { ...recording.settings, ...recording.admin }
  t.strictSame(await foundInStore(settings, /user_1|refund policy|never-notified/), [])
}

t.test('calls of format 1 are erased (embedded)', (t) => erasesFormat1(t, loadEmbedded(AT_WORK)))
testWithRedis(t, 'calls of format 1 are erased (Redis)', async (t) => {
  const { nodes, load } = await redisFor(t, 'redis')
  await erasesFormat1(t, { ...(await load(AT_WORK)), admin: nodes[0].settings })
})
