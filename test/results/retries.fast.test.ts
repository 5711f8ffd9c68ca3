import t from 'tap'
import { clientCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, ended } from '../../src/simulator/deliveries.ts'
import { testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'
import { batchOf, RESULT, startForwarding, statesIn } from './forwarding.ts'

const NOT_FOR_A_WHILE = { status: 429, headers: { 'retry-after': '600' } }

/** Faults of the submit endpoint, faults of the listing, the state that follows, and all that the platform sees. */
const STORIES = [
  [[{ status: 401 }], [], 'delivered', 'submit 401, list 200, submit 200'],
  [[{ status: 408 }], [], 'delivered', 'submit 408, list 200, submit 200'],
  [[{ status: 429 }], [], 'delivered', 'submit 429, list 200, submit 200'],
  [[{ status: 429 }], [{ status: 403 }], 'delivered', 'submit 429, list 403, list 200, submit 200'],
  [[{ status: 429 }], [{ status: 405 }], 'delivered', 'submit 429, list 405, submit 200'],
  [['fail'], [], 'delivered', 'submit 500, list 200, submit 200'],
  [['reset'], [], 'delivered', 'submit -, list 200, submit 200'],
  [['time-out'], [], 'delivered', 'submit -, list 200, submit 200'],
  [['reset-after-applying'], [], 'unconfirmed', 'submit -, list 200'],
  [['time-out-after-applying'], [], 'unconfirmed', 'submit -, list 200'],
  [['fail'], ['fail'], 'delivered', 'submit 500, list 500, list 200, submit 200'],
  [['fail'], ['absent'], 'delivered', 'submit 500, list 404, submit 200'],
  [['reset-after-applying'], ['absent'], 'unconfirmed', 'submit -, list 404, submit 410'],
  [['fail', 'reject'], [], 'unconfirmed', 'submit 500, list 200, submit 400'],
  [['fail', { status: 403 }], [], 'rejected', 'submit 500, list 200, submit 403'],
  [[{ status: 429 }, 'reject'], [], 'rejected', 'submit 429, list 200, submit 400'],
] as const

testOnBothStores(t, 'a result that is not confirmed', async (t, store) => {
  const settings = { ...store.fleeting(), UPSTREAM_TIMEOUT: '2s', UPSTREAM_SYNC_TIMEOUT: '2s' }
  const { api, pending, traffic, requestsFor, misbehave, untilState, stateOf } = await startForwarding(t, settings)
  const retry = (key) => api.post(`/v1/calls/${key}/retry`)
  // Most of the time goes on backoff, which the tests can spend together.
  t.jobs = 8

  for (const [ofSubmit, ofList, state, story] of STORIES)
    t.test(`${JSON.stringify([...ofSubmit, ...ofList])} ends ${state}`, async (t) => {
      const call = await pending()
      for (const fault of ofSubmit) misbehave(call, 'submit', fault)
      for (const fault of ofList) misbehave(call, 'list', fault)
      t.strictSame(statesIn(await api.submit(batchOf(call))), [202, 'queued'])
      const { submission, status } = await untilState(call.key, state)
      t.strictSame([traffic(call), submission.attempts, status], [story, story.match(/submit/g).length, 'EXECUTING'])
    })

  t.test('Retry-After is honoured', async (t) => {
    const call = await pending()
    misbehave(call, 'submit', 'throttle')
    await api.submit(batchOf(call))
    const { submission } = await untilState(call.key, 'delivered')
    const [first, second] = requestsFor(call)
    t.ok(second.receivedAt >= first.receivedAt + 1000)
    t.match(submission, { lastError: null, history: [{ outcome: /429/ }, { outcome: /200/ }] })
  })

  t.test('while it is queued, a repeat sends nothing and another result is stale', async (t) => {
    const call = await pending()
    misbehave(call, 'submit', NOT_FOR_A_WHILE)
    await api.submit(batchOf(call))
    t.strictSame(statesIn(await api.submit(batchOf(call))), [202, 'queued'])
    refused(t, await api.submit(submissionFor(call, { other: 1 })), 410, 'already_submitted')
    refused(t, await retry(call.key), 409, 'not_retryable')
    t.equal(traffic(call), 'submit 429')
  })

  t.test("after the platform's 410 to several, those still pending are resent", async (t) => {
    const call = await pending()
    const gone = clientCall({ conversationKey: call.conversationKey })
    const answer = await api.submit(batchOf(gone, call))
    t.strictSame(statesIn(answer), [202, 'queued', 'queued'])
    await untilState(answer.body.results[0].callKey, 'rejected')
    await untilState(call.key, 'delivered')
    const sent = requestsFor(call).flatMap(({ body }) => body.results?.map(({ toolCallId }) => toolCallId).join() ?? [])
    t.strictSame(sent, [`${gone.id},${call.id}`, call.id])
  })

  for (const [fault, status, story] of [
    ['fail', 502, 'sync 500, list 200, submit 200'],
    ['time-out', 504, 'sync -, list 200, submit 200'],
  ])
    t.test(`-sync answers ${status}, and goes on through the plain endpoint`, async (t) => {
      const call = await pending()
      misbehave(call, 'sync', fault)
      refused(t, await api.submitSync(batchOf(call)), status, 'upstream_unavailable')
      await untilState(call.key, 'delivered')
      t.equal(traffic(call), story)
    })

  t.test('the terminal event settles a queued result', async (t) => {
    for (const [ending, state] of [
      [{ status: 'COMPLETED', resultJson: { n: 9007199254740992 } }, 'delivered'],
      [{ status: 'COMPLETED' }, 'delivered'],
      [{ status: 'COMPLETED', resultJson: { n: 1 } }, 'superseded'],
      [{ status: 'TIMED_OUT' }, 'superseded'],
    ]) {
      const call = await pending()
      misbehave(call, 'submit', NOT_FOR_A_WHILE)
      await api.submit(JSON.stringify(submissionFor(call, { n: '$' })).replace('"$"', '9007199254740993'))
      await api.record(ended(call, ending))
      t.equal(await stateOf(call.key), state, JSON.stringify(ending))
    }
  })

  t.test('the terminal event settles an unconfirmed result', async (t) => {
    const call = await pending()
    misbehave(call, 'submit', 'reset-after-applying')
    await api.submit(batchOf(call))
    await untilState(call.key, 'unconfirmed')
    t.strictSame(statesIn(await api.submit(batchOf(call))), [202, 'unconfirmed'])
    await api.record(completed(call, RESULT))
    t.equal(await stateOf(call.key), 'delivered')
  })

  t.test('a rejected result can be retried, until its call ends', async (t) => {
    const [call, late] = [await pending(), await pending()]
    refused(t, await retry(call.key), 409, 'not_retryable')
    for (const each of [call, late]) {
      misbehave(each, 'submit', 'reject')
      await api.submit(batchOf(each))
    }
    t.has(await retry(call.key), { status: 202, body: { key: call.key, submission: { state: 'queued' } } })
    t.equal((await untilState(call.key, 'delivered')).submission.attempts, 2)
    refused(t, await retry(call.key), 409, 'not_retryable')
    await api.record(ended(late, { status: 'CANCELLED' }))
    refused(t, await retry(late.key), 409, 'not_retryable', /not ended/)
    refused(t, await retry('unknown'), 404, 'not_found')
  })
})
