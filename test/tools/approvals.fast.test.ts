import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, ended, started } from '../../src/simulator/deliveries.ts'
import { MINUTE, SECOND } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { changesOf } from '../fixtures/observe.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { refused } from '../server/refused.ts'
import { bearer, COME_BACK_LATER, DONE, OPERATORS, startRunning } from './running.ts'

const [YES, NO] = [{ approve: true }, { approve: false }]
const REFUND = { name: 'refund', argumentsJson: { order: 'A-17', amount: 120 } }
const TOOLS = { refund: { approval: true }, wire: { approval: true, approvalTimeout: '20m' }, '*': {} }
const endpointsOf = ({ upstream }) => upstream().map(({ endpoint }) => endpoint)

testOnBothStores(t, 'a held call', async (t, store) => {
  const settings = { ...store.fleeting(), PUBLIC_URL: 'https://hooks.example/' }
  const { here, there, platform, start, run, logs } = await startRunning(t, settings, TOOLS)
  const approvals = async () => (await there.read('/v1/approvals')).calls.map(({ key }) => key)

  await t.test('waits, is announced once, and is listed by its deadline', async (t) => {
    const stream = await during(t, there.stream())
    const at = inSeconds(-60)
    const [later, sooner] = [await start([], REFUND, inSeconds(3600)), await start([], REFUND, at)]
    await run()
    const decideBy = new Date(at.getTime() + 4 * MINUTE).toISOString()
    const approvalUrl = `https://hooks.example/#/calls/${sooner.key}`
    t.has(await sooner.shown(), { status: 'EXECUTING', approvalUrl, execution: { state: 'held', decideBy } })
    t.ok(
      Date.parse((await later.shown()).execution.decideBy) <= Date.now() + 4 * MINUTE,
      "whatever a sender's clock says",
    )
    t.strictSame([await approvals(), sooner.requests(), sooner.upstream()], [[sooner.key, later.key], [], []])
    t.strictSame(await changesOf(here, stream, sooner.key), ['call.started', 'call.approval_required'])
    for (const { decide } of [sooner, later]) await decide(NO)
    t.strictSame(await approvals(), [])
  })

  await t.test('runs once when it is approved, with the arguments that were held', async (t) => {
    const held = await start([], REFUND)
    await there.record(started({ ...held.call, argumentsJson: { ...REFUND.argumentsJson }, serverId: 'changed' }))
    const other = await there.record(started({ ...held.call, argumentsJson: { order: 'A-17', amount: 9999 } }))
    const decision = { approved: true, by: 'dana', at: /Z$/, reason: 'checked' }
    t.match(await held.decide({ ...YES, reason: ' checked ' }), {
      status: 200,
      body: { execution: { decision, decideBy: null } },
    })
    await held.submission('delivered')
    t.strictSame(
      held.requests().map(({ body }) => body.call.argumentsJson),
      [REFUND.argumentsJson],
    )
    t.strictSame([endpointsOf(held)[0], held.taken()], ['list', [DONE.body]])
    t.equal((await here.call(other)).execution.state, 'held', 'other arguments need their own decision')
    refused(t, await held.decide(NO, 'eli', there), 409, 'not_decidable', /dana has approved/)
  })

  await t.test('tells the model when it is denied', async (t) => {
    const { decide, submission, taken, requests } = await start([], REFUND)
    t.match((await decide({ ...NO, reason: 'Over "100"' })).body.execution, {
      state: 'denied',
      decision: { approved: false },
    })
    await submission('delivered')
    t.match(taken(), [{ error: /Do not try it again/, denied: true, reason: 'Over "100"' }])
    refused(t, await decide(YES, 'eli'), 409, 'not_decidable', /dana has denied/)
    t.strictSame(requests(), [])
  })

  await t.test('takes the first of many decisions, at any replica, and audits that one', async (t) => {
    for (let round = 0; round < 6; round++) {
      const { key, decide, submission, requests, taken } = await start([], REFUND)
      const racers = [
        [YES, 'dana', here],
        [NO, 'eli', there],
        [YES, 'eli', there],
        [NO, 'dana', here],
      ]
      if (round % 2) racers.reverse()
      const answers = await Promise.all(racers.map((racer) => decide(...racer)))
      t.strictSame(answers.map(({ status }) => status).sort(), [200, 409, 409, 409])
      const [{ approve }, by] = racers[answers.findIndex(({ status }) => status === 200)]
      await submission('delivered')
      t.strictSame([requests().length, taken()[0].denied], approve ? [1, undefined] : [0, true])
      const audited = logs().filter((line) => line.key === key && line.action)
      t.strictSame(
        audited.map((line) => [line.action, line.by]),
        [[approve ? 'approve' : 'deny', by]],
      )
    }
  })

  await t.test('is decided only by a POST that says exactly what is meant', async (t) => {
    const { key, decide, shown } = await start([], REFUND)
    for (const body of [
      undefined,
      {},
      { approve: 'false' },
      { approve: 'true' },
      { approve: 1 },
      { approve: null },
      { approve: [true] },
      { approved: true },
      { ...YES, argumentsJson: {} },
      { ...YES, reason: 'x'.repeat(1001) },
    ])
      refused(t, await decide(body), 400, 'invalid_request')
    t.equal((await here.get(`/v1/calls/${key}/decision?approve=true`)).status, 404)
    t.equal((await shown()).execution.state, 'held')
  })

  await t.test('is the only kind that can be decided', async (t) => {
    const onPlatform = await here.record(approvalRequired(serverCall(), inSeconds(60)))
    refused(t, await here.post(`/v1/calls/${onPlatform}/decision`, YES), 409, 'not_decidable', /on the platform/)
    refused(t, await (await run()).decide(YES), 409, 'not_decidable', /not held/)
    refused(t, await here.post('/v1/calls/unknown/decision', YES), 404, 'not_found')
  })

  await t.test('is abandoned by its end, or by a result from elsewhere', async (t) => {
    const [over, answered, byKey] = [await start([], REFUND), await start([], REFUND), await start([], REFUND)]
    await there.record(ended(over.call, { status: 'CANCELLED' }))
    await there.submit(submissionFor(answered.call, { by: 'hand' }))
    await there.post(`/v1/calls/${byKey.key}/result`, { by: 'hand' })
    for (const { decide, shown, requests } of [over, answered, byKey]) {
      refused(t, await decide(YES), 409, 'not_decidable')
      t.strictSame([(await shown()).execution.state, requests()], ['abandoned', []])
    }
  })

  await t.test('runs only if the platform still waits for it', async (t) => {
    for (const next of [undefined, { order: 'A-17', amount: 121 }, {}]) {
      const { call, decide, execution, requests, submits } = await start([], REFUND)
      platform.abandon(call)
      if (next) void platform.awaitResult({ ...call, argumentsJson: next })
      await decide(YES)
      t.match((await execution('abandoned')).reason, 'no longer lists')
      t.strictSame([requests(), submits()], [[], []])
    }
  })

  await t.test('waits for a listing that fails, and does without one that does not exist', async (t) => {
    const held = await start([], REFUND)
    held.misbehave('list', 'fail')
    held.misbehave('list', { status: 401 })
    held.misbehave('list', 'absent')
    await held.decide(YES)
    await held.submission('delivered')
    t.strictSame(
      held
        .upstream()
        .slice(0, 3)
        .map(({ status }) => status),
      [500, 401, 404],
    )
    t.ok(held.requests()[0].receivedAt >= held.upstream()[2].receivedAt)
  })
})

testOnBothStores(t, 'the gate as time passes', async (t, store) => {
  const clock = controlClock(t)
  const { here, start } = await startRunning(t, store.fleeting(), TOOLS)

  await t.test('an undecided call expires, even against an approval that comes before the sweep', async (t) => {
    const { decide, submission, execution, taken, requests } = await start([], REFUND)
    clock.advance(4 * MINUTE)
    refused(t, await decide(YES), 409, 'not_decidable', /time to decide has passed/)
    await submission('delivered')
    t.match([await execution('expired'), taken()], [{ decision: null }, [{ error: /did not run/, expired: true }]])
    t.strictSame(requests(), [])
  })

  await t.test('TOOL_MAX_AGE counts from the decision', async (t) => {
    const [approved, stuck] = [await start([], { name: 'wire' }), await start([], { name: 'wire' })]
    clock.advance(15 * MINUTE)
    refused(t, await here.post(`/v1/calls/${approved.key}/dismiss`), 409, 'not_dismissable')
    stuck.misbehave('list', { status: 429, headers: { 'retry-after': '999999999999' } })
    for (const { decide } of [approved, stuck]) await decide(YES)
    await approved.execution('succeeded')
    await until('the listing has failed', () => stuck.upstream().length > 0)
    t.equal((await stuck.shown()).execution.state, 'queued')
    clock.advance(5 * MINUTE)
    t.strictSame([(await stuck.execution('abandoned')).attempts, stuck.requests()], [[], []])
  })

  await t.test("an approval of the platform's whose end never comes can be dismissed", async (t) => {
    const call = serverCall()
    const key = await here.record(approvalRequired(call, inSeconds(60)))
    const dismiss = () => here.post(`/v1/calls/${key}/dismiss`, undefined, bearer(OPERATORS.dana))
    const listed = async () => {
      const pages = await Promise.all([false, true].map((overdue) => here.read(`/v1/approvals?overdue=${overdue}`)))
      return pages.map(({ calls }) => calls.length)
    }
    refused(t, await dismiss(), 409, 'not_dismissable')
    t.strictSame(await listed(), [1, 0])
    clock.advance(61 * SECOND)
    t.strictSame(await listed(), [0, 1])
    t.has(await dismiss(), { status: 200, body: { dismissed: true, overdue: false, status: 'REQUIRES_CONFIRMATION' } })
    t.strictSame(await listed(), [0, 0])
    refused(t, await dismiss(), 409, 'not_dismissable')
    t.equal((await here.call(await here.record(ended(call, { status: 'TIMED_OUT' })))).key, key)
  })
})

testOnBothStores(t, 'the gate under other settings', async (t, store) => {
  const clock = controlClock(t)
  const { here, platform, handler, start, run, restart, withTools } = await startRunning(t, store.fresh(), TOOLS)

  await t.test(
    'a held run stays held though its tool needs no approval, and a queued one is held once it does',
    async (t) => {
      const held = await start([], REFUND)
      const [queued, answered] = [await start([COME_BACK_LATER]), await start([COME_BACK_LATER])]
      for (const { execution } of [queued, answered]) await execution('queued', 1)
      await restart(withTools({ lookup_order: { approval: true }, '*': {} }))
      clock.advance(61 * SECOND)
      for (const { execution } of [queued, answered]) await execution('held')
      await here.record(held.delivery)
      await run([], REFUND)
      t.strictSame(
        [(await held.shown()).execution.state, held.requests().length, queued.requests().length],
        ['held', 0, 1],
      )

      await here.submit(submissionFor(answered.call, { by: 'hand' }))
      t.equal((await answered.shown()).execution.state, 'abandoned')
      for (const { decide, execution } of [held, queued]) {
        await decide(YES)
        await execution('succeeded')
      }
      t.strictSame([held.requests().length, queued.requests().length], [1, 2])
    },
  )

  await t.test('a replay runs nothing, and leaves a held run held', async (t) => {
    await restart(withTools(TOOLS))
    const held = await start([], REFUND)
    const unseen = clientCall(REFUND)
    void platform.awaitResult(unseen)
    const before = handler.requests.length
    for (const { payload, ...envelope } of [started(held.call), started(unseen)])
      t.equal((await here.deliver({ ...envelope, unusual: payload })).status, 400)
    await restart({ ENVELOPE_PAYLOAD: '/unusual' })
    t.match((await here.post('/v1/quarantine/replay')).body, { replayed: 2 })
    await restart({ ENVELOPE_PAYLOAD: '' })
    const last = await run()
    t.strictSame(handler.requests.slice(before), last.requests())
    t.match(await here.calls({ conversationKey: unseen.conversationKey }), [{ execution: null }])
    t.equal((await held.shown()).execution.state, 'held')
  })
})
