import t from 'tap'
import { clientCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'
import { startRunning } from '../tools/running.ts'
import { RESULT, statesIn } from './forwarding.ts'

const [OLDER, OURS, NEWER, OTHER] = [0, 1, 2, 3].map((n) => ({ n }))
const [UNSTATED, NO_NEWER] = [undefined, null]

/** The arguments that are listed under its id and name, or a status; the newer call's; and what becomes of the result. */
const ROWS = [
  [500, NO_NEWER, 'queued'],
  [403, NO_NEWER, 'queued'],
  [[OLDER], NO_NEWER, 'queued'],
  [[OLDER], NEWER, 'queued'],
  [[OTHER], NO_NEWER, 'superseded'],
  [[{}], NO_NEWER, 'superseded'],
  [[NEWER], NEWER, 'superseded'],
  [[OURS], NO_NEWER, 'delivered'],
  [[OLDER, OURS], NO_NEWER, 'delivered'],
  [[UNSTATED], NO_NEWER, 'delivered'],
  [[], NO_NEWER, 'delivered'],
  [404, NO_NEWER, 'delivered'],
  [[OURS], NEWER, 'delivered'],
  [[OURS], OURS, 'superseded'],
  [[OURS, NEWER], NEWER, 'superseded'],
  [[UNSTATED], NEWER, 'superseded'],
  [[], NEWER, 'superseded'],
  [501, NEWER, 'superseded'],
]

testOnBothStores(t, 'a result that another call could take', async (t, store) => {
  const { here, there, platform, start, run } = await startRunning(t, store.fleeting(), { handled: {} })
  const post = ({ key }) => there.post(`/v1/calls/${key}/result`, RESULT)
  const endpointsOf = ({ upstream }) => upstream().map(({ endpoint }) => endpoint)

  for (const [listed, newer, state] of ROWS)
    await t.test(`listed: ${JSON.stringify(listed)}, newer: ${JSON.stringify(newer)}, is ${state}`, async (t) => {
      const older = clientCall({ argumentsJson: OLDER })
      await here.record(started(older, inSeconds(-60)))
      const ours = await start([], { ...older, argumentsJson: OURS }, inSeconds(-11))
      if (newer) await here.record(started({ ...older, runId: 'run_2', argumentsJson: newer }))
      const toolCalls = listed.map?.((argumentsJson) => ({ id: older.id, name: older.name, argumentsJson }))
      ours.misbehave(
        'list',
        toolCalls ? { status: 200, body: { toolCalls } } : { status: listed },
        Number.POSITIVE_INFINITY,
      )
      const { status } = await post(ours)
      const expected = { queued: [202, 0], superseded: [410, 0], delivered: [200, 1] }[state]
      t.strictSame([(await ours.shown()).submission.state, status, ours.submits().length], [state, ...expected])
    })

  await t.test('numbers compare as doubles', async (t) => {
    const call = clientCall({ argumentsJson: { n: 2 ** 53 } })
    void platform.awaitResult(call)
    const key = await here.record(
      JSON.stringify(started(call, inSeconds(-11))).replace('9007199254740992', '9007199254740993'),
    )
    t.strictSame(statesIn(await post({ key })), [200, 'delivered'])
  })

  await t.test("the listing is not asked for a prompt result, nor for a client's late one", async (t) => {
    const [prompt, late] = [await start(), await start([], {}, inSeconds(-60))]
    await post(prompt)
    await there.submit(submissionFor(late.call, RESULT))
    const handled = await run([], { name: 'handled' })
    await here.record(completed(handled.call))
    const reused = await run([], { ...handled.call, argumentsJson: NEWER })
    t.strictSame([prompt, late, reused].map(endpointsOf), [['submit'], ['submit'], ['submit', 'submit']])
    t.strictSame(endpointsOf(await run([], { name: 'handled' }, inSeconds(-11))), ['list', 'submit'])
  })

  await t.test('it is asked before a resend, when the next call has sent no event', async (t) => {
    for (const [status, state] of [
      [429, 'superseded'],
      [401, 'superseded'],
      [503, 'unconfirmed'],
    ]) {
      const { call, misbehave, submission, taken } = await start()
      platform.abandon(call)
      void platform.awaitResult({ ...call, argumentsJson: NEWER })
      misbehave('submit', { status })
      await there.submit(submissionFor(call, RESULT))
      await submission(state)
      t.strictSame(taken(), [], String(status))
    }
  })

  await t.test(
    "a call is the older one though its start came second, but a client's result is the pending one's",
    async (t) => {
      for (const by of ['key', 'client']) {
        const newer = await start([], { argumentsJson: NEWER })
        const key = await there.record(started({ ...newer.call, argumentsJson: OURS }, inSeconds(-1)))
        if (by === 'key') refused(t, await post({ key }), 410, 'call_finished')
        else await there.submit(submissionFor(newer.call, RESULT))
        t.strictSame(newer.taken(), by === 'key' ? [] : [RESULT])
      }
    },
  )
})
