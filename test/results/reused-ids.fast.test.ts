import t from 'tap'
import { clientCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'
import { batchOf, RESULT, startForwarding, statesIn } from './forwarding.ts'

const NEXT = { argumentsJson: { order: 'B-2' } }

testOnBothStores(t, 'a result for a reused id', async (t, store) => {
  const { api, platform, pending, traffic, requestsFor, misbehave, untilState } = await startForwarding(
    t,
    store.fleeting(),
  )
  const keyTaking = async (submission) => (await api.submit(submission)).body.results[0].callKey

  async function finished() {
    const call = clientCall()
    await api.record(started(call))
    return { ...call, key: await api.record(completed(call)) }
  }

  t.test('goes to the newest open call, in its run if it names one', async (t) => {
    const first = await pending()
    const second = await pending({ ...first, runId: 'run_2' })
    const third = await pending({ ...first, runId: 'run_3' })
    refused(t, await api.submit(submissionFor(second, RESULT)), 410, 'call_finished')
    t.match(await api.call(second.key), { submission: { state: 'superseded' } }, 'as the third is just like it')
    t.equal(await keyTaking(batchOf(first)), third.key)
  })

  t.test('makes a new call when the platform lists the id after its call has ended', async (t) => {
    const earlier = await finished()
    const next = { ...earlier, ...NEXT }
    void platform.awaitResult(next)
    const key = await keyTaking(batchOf(next))
    t.not(key, earlier.key)
    t.hasStrict(await api.call(key), { ...NEXT, status: 'PENDING', userId: 'user_1' })
    t.equal(traffic(next), 'list 200, submit 200')
    t.ok(requestsFor(next).every(({ headers }) => headers['x-on-behalf-of'] === 'user_1'))
    t.equal((await api.call(earlier.key)).submission, null)
    t.not(await api.record(started({ ...next, argumentsJson: { order: 'C-3' } })), key, 'other events stay out')
    t.equal(await api.record(started(next)), key, 'its own join it')
  })

  t.test('is sent again, though it equals a delivered one, when the id is pending again', async (t) => {
    const call = await pending()
    await api.submit(batchOf(call))
    void platform.awaitResult({ ...call, ...NEXT })
    t.not(await keyTaking(batchOf(call)), call.key)
    t.equal(traffic(call), 'submit 200, list 200, submit 200')
  })

  t.test('is no mismatch when the platform lists the id under its name', async (t) => {
    const call = await pending()
    const next = { ...call, name: 'another' }
    misbehave(call, 'list', { status: 200, body: { tool_calls: [{ id: next.id, name: next.name }] } })
    misbehave(call, 'submit', { status: 200, body: {} })
    const answer = await api.submit(batchOf(next))
    t.strictSame(statesIn(answer), [200, 'delivered'])
    t.has(await api.call(answer.body.results[0].callKey), { toolName: 'another', status: 'PENDING' })
  })

  t.test('is refused with 503 when the listing fails, and judged here when there is none', async (t) => {
    const call = await finished()
    for (const fault of ['fail', 'reset', { status: 200, body: '<html>' }, { status: 200, body: { toolCalls: 1 } }]) {
      misbehave(call, 'list', fault)
      refused(t, await api.submit(batchOf(call)), 503, 'upstream_unavailable')
    }
    for (const status of [404, 501]) {
      misbehave(call, 'list', { status })
      refused(t, await api.submit(batchOf(call)), 410, 'call_finished')
    }
    t.notMatch(traffic(call), 'submit')
  })

  t.test('is not resent to the next call with that id', async (t) => {
    const call = await pending()
    void platform.awaitResult({ ...call, ...NEXT })
    misbehave(call, 'submit', 'reset-after-applying')
    await api.submit(batchOf(call))
    await untilState(call.key, 'unconfirmed')
    t.equal(traffic(call), 'submit -, list 200')
  })
})
