import t from 'tap'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'
import { DEFERRED, DONE, startRunning } from './running.ts'

testOnBothStores(t, 'a start that is just like an earlier one', async (t, store) => {
  const { here, there, platform, handler, start, run } = await startRunning(t, store.fleeting(), { '*': {} })
  const outcome = async (delivery) => (await there.deliver(delivery)).body.outcome
  const requestsIn = ({ conversationKey }) =>
    handler.requests.filter(({ body }) => body.call.conversationKey === conversationKey)

  for (const hasEnded of [true, false])
    await t.test(`is a new call when it is listed, ${hasEnded ? 'after' : 'before'} the first one's end`, async (t) => {
      const { call, key, taken } = await run()
      const [end, again] = [completed(call, DONE.body), started(call)]
      if (hasEnded) await here.record(end)
      void platform.awaitResult(call)
      const receipts = await Promise.all([here, there, here].map((api) => api.deliver(again)))
      const recorded = receipts.filter(({ body }) => body.outcome === 'recorded').map(({ body }) => body.callKey)
      t.equal(recorded.length, 1)
      await here.untilCall(recorded[0], ({ submission }) => submission?.state === 'delivered')
      t.strictSame([await here.record(end), await outcome(again), await outcome(end)], [key, 'duplicate', 'duplicate'])
      t.equal(await here.record(completed(call, DONE.body)), recorded[0], 'it takes the next end')
      const ids = requestsIn(call).map(({ headers }) => headers['webhook-id'])
      t.strictSame([ids.length, new Set(ids).size, taken()], [2, 2, [DONE.body, DONE.body]])
    })

  await t.test('is a duplicate unless the listing has it, and its event has a new id', async (t) => {
    const { call, delivery, misbehave } = await run()
    t.equal(await outcome(started(call)), 'duplicate', 'not listed')
    void platform.awaitResult({ ...call, argumentsJson: { order: 'another' } })
    t.equal(await outcome(started(call)), 'duplicate', 'listed with other arguments')
    void platform.awaitResult(call)
    t.equal(await outcome(delivery), 'duplicate', 'the same event id')
    misbehave('list', 'absent')
    t.equal(await outcome(started(call)), 'duplicate', 'no listing')
    t.equal(requestsIn(call).length, 1)
  })

  await t.test('is a duplicate, with no listing asked, while the first is unanswered', async (t) => {
    const { call, execution, upstream } = await start([DEFERRED])
    await execution('deferred')
    t.strictSame([await outcome(started(call)), upstream()], ['duplicate', []])
  })

  await t.test('gets 503 while the listing fails or is slow, so that it is sent again', async (t) => {
    const { call, key, misbehave } = await run()
    const again = started(call)
    void platform.awaitResult(call)
    for (const fault of ['fail', 'time-out']) {
      misbehave('list', fault)
      refused(t, await here.deliver(again), 503, 'upstream_unavailable')
    }
    t.not(await here.record(again), key)
  })
})
