import t from 'tap'
import { clientCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, ended, started } from '../../src/simulator/deliveries.ts'
import { DAY } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'
import { startRunning } from '../tools/running.ts'
import { RESULT, statesIn } from './forwarding.ts'

const FAILED = { 'toolhook-outcome': 'failed' }
const NEXT = { argumentsJson: { order: 'B-2' } }

testOnBothStores(t, "a result by its call's key", async (t, store) => {
  const { here, there, start } = await startRunning(t, store.fleeting(), {})
  const post = ({ key }, body?, headers?) => there.post(`/v1/calls/${key}/result`, body, headers)

  await t.test("is wrapped as a handler's answer is", async (t) => {
    for (const [body, told, headers] of [
      [RESULT, RESULT],
      [{}, { result: {} }],
      ['[1]', { result: [1] }],
      ['\uFEFF{"a": 1}\r\n', { a: 1 }, { 'content-type': 'application/x-www-form-urlencoded' }],
      ['shipped', { result: 'shipped' }, { 'content-type': 'text/plain' }],
      [undefined, { result: null }],
      [{ error: 'no' }, { error: 'no' }, FAILED],
      [undefined, undefined, FAILED],
    ]) {
      const call = await start()
      t.strictSame([statesIn(await post(call, body, headers)), call.taken()], [[200, 'delivered'], [told]])
    }
  })

  await t.test('is refused, with nothing stored, when it cannot be sent', async (t) => {
    const call = await start()
    refused(t, await post(call, RESULT, { 'toolhook-outcome': 'failure' }), 400, 'invalid_request', /must be failed/)
    refused(t, await post(call, Buffer.from('größe', 'latin1')), 400, 'invalid_request', /UTF-8/)
    refused(t, await post({ key: 'unknown' }, RESULT), 404, 'not_found')
    const key = await here.record(started(clientCall({ conversationKey: undefined })))
    refused(t, await post({ key }, RESULT), 400, 'invalid_request', /conversation/)
    t.strictSame([(await call.shown()).submission, call.upstream()], [null, []])
  })

  await t.test('is for that call alone', async (t) => {
    const over = await start()
    await here.record(ended(over.call, { status: 'CANCELLED' }))
    const next = await start([], { ...over.call, ...NEXT })
    refused(t, await post(over, RESULT), 410, 'call_finished')
    next.misbehave('submit', { status: 429 })
    t.strictSame(statesIn(await post(next, RESULT)), [202, 'queued'])
  })
})

testOnBothStores(t, 'an Idempotency-Key', async (t, store) => {
  const clock = controlClock(t)
  const { here, there, replicas, start, restart } = await startRunning(t, store.fresh(), {})
  const keyed = (key) => ({ 'idempotency-key': key })
  const submit = ({ call }, key, result = RESULT, api = there) => api.submit(submissionFor(call, result), keyed(key))
  const shown = ({ status, body }) => [status, body.results?.[0].callKey, body.results?.[0].state]

  await t.test("gives the first request's state, though the id has been reused", async (t) => {
    const first = await start()
    for (const { body } of await Promise.all([here, there].map((api) => submit(first, 'a', RESULT, api))))
      t.equal(body.results[0].callKey, first.key)
    await here.record(completed(first.call, RESULT))
    const next = await start([], { ...first.call, ...NEXT })
    await restart()
    t.strictSame(shown(await submit(next, 'a')), [200, first.key, 'delivered'])
    const respelt = await there.submit(JSON.stringify(submissionFor(first.call, RESULT), null, 2), keyed('a'))
    t.strictSame(shown(respelt), [200, first.key, 'delivered'])
    const sync = await there.submitSync(submissionFor(first.call, RESULT), keyed('a'))
    t.match(sync, {
      status: 410,
      body: { error: { details: { results: [{ callKey: first.key, state: 'delivered' }] } } },
    })
    refused(t, await submit(next, 'a', { other: 1 }), 422, 'idempotency_conflict')
    t.equal(first.submits().length, 1)
    t.strictSame(shown(await submit(next, 'b')), [200, next.key, 'delivered'])
  })

  await t.test('holds within its conversation, and on the route by key', async (t) => {
    const [first, other] = [await start(), await start()]
    const sibling = await start([], { conversationKey: first.call.conversationKey })
    const post = ({ key }, headers?) => there.post(`/v1/calls/${key}/result`, RESULT, { ...keyed('a'), ...headers })
    for (const call of [first, first, other]) t.strictSame(shown(await post(call)), [200, call.key, 'delivered'])
    refused(t, await post(sibling), 422, 'idempotency_conflict')
    refused(t, await post(first, FAILED), 422, 'idempotency_conflict')
    t.equal(first.submits().length, 1)
  })

  await t.test('is not used up by a request that stored nothing', async (t) => {
    const call = await start()
    refused(t, await submit({ call: { ...call.call, name: 'another' } }, 'a'), 400, 'tool_name_mismatch')
    t.strictSame(shown(await submit(call, 'a')), [200, call.key, 'delivered'])
  })

  await t.test('does not resend a refused result, nor give it the state of its correction', async (t) => {
    const [corrected, retried] = [await start(), await start()]
    for (const call of [corrected, retried]) {
      call.misbehave('submit', 'reject')
      for (const _ of ['once', 'again']) refused(t, await submit(call, 'a'), 400, 'upstream_rejected')
      t.equal(call.submits().length, 1)
    }
    await submit(corrected, 'b', { corrected: true })
    refused(t, await submit(corrected, 'a'), 410, 'already_submitted')
    await here.post(`/v1/calls/${retried.key}/retry`)
    await retried.submission('delivered')
    t.strictSame(shown(await submit(retried, 'a')), [200, retried.key, 'delivered'])
  })

  await t.test('lasts as long as its call is kept', async (t) => {
    const first = await start()
    const passes = async (ms) => {
      clock.advance(ms)
      await replicas[0].sweep()
    }
    await submit(first, 'a')
    await passes(6 * DAY)
    await here.record(completed(first.call, RESULT))
    await passes(2 * DAY)
    refused(t, await submit(first, 'a', { other: 1 }), 422, 'idempotency_conflict')
    await passes(6 * DAY)
    const next = await start([], { ...first.call, ...NEXT })
    t.strictSame(shown(await submit(next, 'a', { other: 1 })), [200, next.key, 'delivered'])
  })
})

testOnBothStores(t, "a result that names no user takes its conversation's last", async (t, store) => {
  const { here, there, platform, start } = await startRunning(t, store.fleeting(), {})
  const { call, submits } = await start([], { userId: 'user_7' })
  const unannounced = async (api, headers?) => {
    const other = clientCall({ conversationKey: call.conversationKey })
    void platform.awaitResult(other)
    await api.submit(submissionFor(other, RESULT), headers)
  }
  await unannounced(there)
  await unannounced(here, { 'x-on-behalf-of': 'user_8' })
  await unannounced(there)
  await there.submit(submissionFor(call, RESULT))
  t.strictSame(
    submits().map(({ headers }) => headers['x-on-behalf-of']),
    ['user_7', 'user_8', 'user_8', 'user_7'],
  )
})
