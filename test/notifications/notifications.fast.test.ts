import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { HOUR, MINUTE } from '../../src/support/units.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { controlClock } from '../fixtures/clock.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { deployInProcess } from '../fixtures/in-process.ts'
import { notificationsCounted, verify } from '../fixtures/observe.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'

const NEXT_SECRET = `whsec_${btoa('the outbound secret that comes next')}`
const SECRET_PATH = '/services/a-secret-path'
const OK = { status: 200, body: 'ok' }
const UNAVAILABLE = { status: 503 }

testOnBothStores(t, 'notifications', async (t, store) => {
  const clock = controlClock(t)
  const platform = await during(t, Platform.start())
  const peer = await during(t, startPeer())
  const deployment = await deployInProcess(t, {
    ...store.fresh(),
    ...platform.settings,
    NOTIFY_URL: peer.url + SECRET_PATH,
    APPROVAL_URL: 'https://app.example/c/{conversationKey}?call={toolCallId}&from=alert',
    OUTBOUND_SECRET: `${CREDENTIALS.OUTBOUND_SECRET},${NEXT_SECRET}`,
  })
  const { here, there, replicas, restart } = deployment
  const about = (key) => peer.requests.filter(({ body }) => body.call.key === key)
  const received = (key, count = 1) => until(`${count} about ${key}`, () => about(key).length >= count && about(key))
  const askApproval = (call = serverCall()) => here.record(approvalRequired(call, inSeconds(1200)))
  const outcomes = (outcome) => notificationsCounted(deployment, outcome)
  const reaches = (outcome, count) => until(`${count} are ${outcome}`, async () => (await outcomes(outcome)) === count)
  const answerInTurn = (...answers) => {
    peer.respond = () => answers.shift() ?? OK
  }
  t.beforeEach(() => answerInTurn())

  await t.test('tell of an approval once, signed, with a link and no arguments', async (t) => {
    const call = serverCall({ conversationKey: 'a/b c?', id: 'call#1', name: 'refund' })
    const delivery = approvalRequired(call, inSeconds(1220))
    await here.record(started(serverCall()))
    await here.record(completed(serverCall()))
    const [key] = await Promise.all([here.record(delivery), there.record(delivery)])
    const [request] = await received(key)
    t.strictSame(verify(request), {
      type: 'call.approval_required',
      text:
        'Tool `refund` in conversation `a/b c?` needs approval, with 20 min left: ' +
        'https://app.example/c/a%2Fb%20c%3F?call=call%231&amp;from=alert',
      call: {
        key,
        toolCallId: 'call#1',
        toolName: 'refund',
        conversationKey: 'a/b c?',
        status: 'REQUIRES_CONFIRMATION',
        requiresApprovalAt: delivery.payload.toolCall.requiresApprovalAt,
      },
    })
    t.ok(verify(request, NEXT_SECRET), 'with each secret of a rotation')
    await received(await askApproval())
    await reaches('sent', 2)
    t.equal(peer.requests.length, 2, 'and of no start or end')
  })

  await t.test('tell of an overdue call and an undelivered result', async (t) => {
    const overdue = await received(await here.record(approvalRequired(serverCall(), inSeconds(-600))), 2)
    t.match(overdue.find(({ body }) => body.type === 'call.overdue').body.text, 'its deadline passed 10 min ago')
    t.not(overdue[0].headers['webhook-id'], overdue[1].headers['webhook-id'])

    const call = clientCall()
    const key = await here.record(started(call))
    platform.misbehave('reject', { on: 'submit', times: 2 })
    await there.submit(submissionFor(call, { card: 'private' }))
    const [first] = await received(key)
    t.match(first.body, { type: 'result.undelivered', text: /did not have its result delivered \(rejected\)\.$/ })
    t.notMatch(first.text, 'private')
    await here.post(`/v1/calls/${key}/retry`)
    const [, second] = await received(key, 2)
    t.not(second.headers['webhook-id'], first.headers['webhook-id'], 'a failed retry is news again')
  })

  await t.test("keep an event's text from being Slack's markup", async (t) => {
    const name = '<!channel> & <https://evil.example|`here`>\n*now*'
    const [{ body }] = await received(await askApproval(serverCall({ name, conversationKey: '..' })))
    t.equal(
      body.text,
      "Tool `&lt;!channel&gt; &amp; &lt;https://evil.example|'here'&gt; *now*` in conversation `..` needs approval, with 20 min left.",
    )
    t.equal(body.call.toolName, name)
    const [long] = await received(await askApproval(serverCall({ name: '🙂'.repeat(200), conversationKey: undefined })))
    t.match(long.body.text, /^Tool `(🙂){50}…` needs approval, with 20 min left\.$/u)
  })

  await t.test('are retried under one id', async (t) => {
    for (const failure of ['reset', { status: 408 }, { status: 429 }, { status: 500 }]) {
      answerInTurn(failure)
      const [first, second] = await received(await askApproval(), 2)
      t.equal(second.headers['webhook-id'], first.headers['webhook-id'], JSON.stringify(failure))
      t.ok(verify(second))
    }
    clock.advance(2 * MINUTE)
  })

  await t.test('end at any other answer, with a metric and a log line', async (t) => {
    const elsewhere = await during(t, startPeer())
    answerInTurn({ status: 404 }, { status: 307, headers: { location: elsewhere.url } })
    const keys = [await askApproval(), await askApproval()]
    await reaches('refused', 2)
    t.same(
      keys.map((key) => about(key).length),
      [1, 1],
    )
    t.same(elsewhere.requests, [])
    const output = () => replicas.map((replica) => replica.output).join('')
    await until('it is logged', () => output().includes('NOTIFY_URL refused a notification'))
    t.notMatch(output(), SECRET_PATH)
    const { problems } = await until('it is a problem', async () => {
      const report = await here.read('/v1/problems')
      return /dropped/.test(report.problems[0].message) && report
    })
    t.match(problems, [{ code: 'notifications_failing', message: /^NOTIFY_URL answered (404|307)\. That/ }])
  })

  await t.test('are dropped once they are no longer true', async (t) => {
    peer.respond = () => UNAVAILABLE
    const call = serverCall()
    await received(await askApproval(call))
    await there.record(completed(call))
    t.ok(await reaches('outdated', 1))
  })

  await t.test('survive a restart, and follow NOTIFY_ON', async (t) => {
    peer.respond = () => UNAVAILABLE
    const key = await askApproval()
    await received(key)
    await Promise.all(replicas.map((replica) => replica.stop()))
    const attempts = about(key).length
    await restart({ NOTIFY_ON: 'call.ended' }, answerInTurn)
    const ids = (await received(key, attempts + 1)).map(({ headers }) => headers['webhook-id'])
    t.equal(new Set(ids).size, 1)

    const call = serverCall()
    await askApproval(call)
    const [{ body }] = await received(await here.record(completed(call)))
    t.match(body, { type: 'call.ended', text: /ended as COMPLETED\.$/ })
    await reaches('sent', 2)
  })

  await t.test('outlive their call, unless they ask for an approval', async (t) => {
    peer.respond = () => UNAVAILABLE
    await restart({ NOTIFY_ON: 'call.approval_required,call.ended', RETENTION: '1s' })
    const key = await here.record(completed(serverCall()))
    const approval = await here.record(approvalRequired(serverCall(), inSeconds(0)))
    for (const gone of [key, approval])
      await until('it has expired', async () => (await here.get(`/v1/calls/${gone}`)).status === 404)
    answerInTurn()
    await reaches('sent', 1)
    t.match(about(key).at(-1).body, { type: 'call.ended' })
    t.ok(await reaches('outdated', 1))
  })

  await t.test('are given up after a day', async (t) => {
    peer.respond = () => UNAVAILABLE
    await received(await here.record(completed(serverCall())))
    clock.advance(24.1 * HOUR)
    t.ok(await reaches('expired', 1))
  })
})
