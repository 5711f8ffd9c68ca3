import t from 'tap'
import { clientCall, resultFor, submissionFor, wireCall } from '../../src/simulator/calls.ts'
import { completed, ended, started } from '../../src/simulator/deliveries.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'
import { batchOf, RESULT, startForwarding, statesIn } from './forwarding.ts'

testOnBothStores(t, 'the answers to a result', async (t, store) => {
  const { api, platform, service, pending, traffic, requestsFor, misbehave, stateOf } = await startForwarding(
    t,
    store.fleeting(),
  )

  t.test("it goes out under the platform's key, with the call's run and user", async (t) => {
    const call = await pending()
    const { status, body } = await api.submit(batchOf(call), { 'x-api-key': CREDENTIALS.API_TOKEN, cookie: 'a=b' })
    const report = { toolCallId: call.id, callKey: call.key, state: 'delivered', expectedStatus: 'COMPLETED' }
    t.strictSame([status, body], [200, { results: [report] }])
    const [request] = requestsFor(call)
    t.strictSame(request.body, submissionFor(call, RESULT))
    t.has(request.headers, { 'x-api-key': platform.apiKey, 'x-on-behalf-of': 'user_1' })
    t.notMatch(JSON.stringify(request), new RegExp(`${CREDENTIALS.API_TOKEN}|authorization|cookie`))
    t.hasStrict(await api.call(call.key), { status: 'EXECUTING', submission: { attempts: 1, resultJson: RESULT } })
  })

  t.test("field names become camelCase, and the caller's values pass untouched", async (t) => {
    const call = await pending({ runId: undefined })
    const resultJson = '{"z_z":12345678901234567890,"2":[],"1":{},"__proto__":"\\ud83d\\u0000"}'
    const result = `{"tool_call_id":"${call.id}","tool_name":"${call.name}","result_json":${resultJson}}`
    const body = `{"conversation_key":"${call.conversationKey}","run_id":"run_7","results":[${result}],"later_field":1}`
    t.equal((await api.submit(body, { 'x-on-behalf-of': 'user_2' })).status, 200)
    const [request] = requestsFor(call)
    t.strictSame(Object.keys(request.body), ['conversationKey', 'runId', 'results', 'laterField'])
    t.match(request.text, `{"toolCallId":"${call.id}","toolName":"${call.name}","resultJson":${resultJson}}`)
    t.equal(request.headers['x-on-behalf-of'], 'user_2')
    const shown = await api.get(`/v1/calls/${call.key}`)
    t.match(shown.text, `"resultJson":${resultJson}`)
    t.equal(shown.body.runId, 'run_7', "a call without a run takes its result's")
  })

  t.test('resultJson alone decides expectedStatus, and the call keeps the error', async (t) => {
    const error = { message: 'it broke' }
    for (const [resultJson, expectedStatus] of [
      [RESULT, 'COMPLETED'],
      [{}, 'FAILED'],
      [undefined, 'FAILED'],
    ]) {
      const call = await pending()
      const { body } = await api.submit({ ...batchOf(call), results: [{ ...resultFor(call, resultJson), error }] })
      t.equal(body.results[0].expectedStatus, expectedStatus)
      t.hasStrict((await api.call(call.key)).submission, { expectedStatus, error })
    }
  })

  t.test('a result for an unknown call is forwarded, and its events join it', async (t) => {
    const call = clientCall()
    void platform.awaitResult(call)
    const [{ callKey }] = (await api.submit(batchOf(call))).body.results
    t.has(await api.call(callKey), { status: 'PENDING', submission: { state: 'delivered' } })
    t.strictSame([await api.record(completed(call, RESULT)), await api.record(started(call))], [callKey, callKey])
    const { argumentsJson, anomalies } = await api.call(callKey)
    t.strictSame([argumentsJson, anomalies], [call.argumentsJson, []])
  })

  t.test('a bad request is refused whole, on both routes', async (t) => {
    const call = clientCall()
    const good = resultFor(call, RESULT)
    const beside = (result) => ({ ...batchOf(call), results: [good, result] })
    const many = Array.from({ length: 501 }, (_, n) => ({ ...good, toolCallId: `call_${n}` }))
    for (const [body, cause] of [
      ['{', /not JSON/],
      [`{"a":${'['.repeat(128)}${']'.repeat(128)}}`, /128 levels/],
      [{ results: [good] }, /conversationKey/],
      [{ ...batchOf(call), results: undefined }, /results/],
      [{ ...batchOf(call), results: [] }, /results/],
      [{ ...batchOf(call), results: many }, /results.*500/],
      [beside({ toolName: 'n' }), /results\[1\]\.toolCallId/],
      [beside({ toolCallId: 'c' }), /results\[1\]\.toolName/],
      [beside(good), /results\[1\]\.toolCallId occurs twice/],
      [beside({ toolCallId: 'c', toolName: 'n', resultJson: [] }), /results\[1\]\.resultJson/],
      [beside({ toolCallId: 'c', toolName: 'n', resultJson: '{}' }), /results\[1\]\.resultJson/],
      [beside(wireCall(call, 'EXECUTING')), /copy its id and name into toolCallId and toolName/],
    ]) {
      refused(t, await api.submit(body), 400, 'invalid_request', cause)
      refused(t, await api.submitSync(body), 400, 'invalid_request', cause)
    }
    t.strictSame([traffic(call), await api.calls({ conversationKey: call.conversationKey })], ['', []])
  })

  t.test('500 results go in one request', async (t) => {
    const { conversationKey } = clientCall()
    const calls = Array.from({ length: 500 }, (_, n) => clientCall({ conversationKey, id: `call_${n}` }))
    for (const call of calls) void platform.awaitResult(call)
    t.strictSame(statesIn(await api.submit(batchOf(...calls))), [200, ...calls.map(() => 'delivered')])
    t.equal(traffic(calls[0]), 'submit 200')
  })

  t.test('another tool name refuses the whole request', async (t) => {
    const call = await pending()
    const sibling = await pending({ conversationKey: call.conversationKey })
    const answer = await api.submit(batchOf(sibling, { ...call, name: 'another' }))
    refused(t, answer, 400, 'tool_name_mismatch', /results\[1\]\.toolName.*lookup_order/)
    t.strictSame([traffic(call), await stateOf(sibling.key)], ['list 200', undefined])
  })

  t.test('a repeat gives its state, and a different result 410; neither is sent', async (t) => {
    const call = await pending()
    await api.submit(submissionFor(call, { a: 1, b: 2 }))
    t.strictSame(statesIn(await api.submit(submissionFor(call, { b: 2, a: 1 }))), [200, 'delivered'])
    refused(t, await api.submit(submissionFor(call, { a: 2 })), 410, 'already_submitted')
    refused(t, await api.submitSync(submissionFor(call, { a: 1, b: 2 })), 410, 'already_submitted')
    t.equal(traffic(call), 'submit 200, list 200, list 200, list 200')
  })

  t.test('a stale result is 410 alone, and superseded beside one that goes on', async (t) => {
    const call = await pending()
    const over = clientCall({ conversationKey: call.conversationKey })
    const key = await api.record(ended(over, { status: 'TIMED_OUT' }))
    refused(t, await api.submit(batchOf(over)), 410, 'call_finished')
    refused(t, await api.submitSync(batchOf(over)), 410, 'call_finished')
    t.strictSame(statesIn(await api.submit(batchOf(over, call))), [200, 'superseded', 'delivered'])
    t.strictSame(requestsFor(call).at(-1).body.results, [resultFor(call, RESULT)])
    t.equal(await stateOf(key), undefined)
  })

  t.test("the platform's 4xx comes back with its body, and a corrected result may follow", async (t) => {
    for (const [status, body, details] of [
      [400, { code: 3 }, { code: 3 }],
      [403, 'not for you', 'not for you'],
      [410, {}, {}],
    ]) {
      const call = await pending()
      misbehave(call, 'submit', { status, body })
      const answer = await api.submit(batchOf(call))
      refused(t, answer, status, 'upstream_rejected')
      t.strictSame([answer.body.error.details, await stateOf(call.key)], [details, 'rejected'])
      t.strictSame(statesIn(await api.submit(submissionFor(call, { corrected: true }))), [200, 'delivered'])
    }
  })

  t.test('a redirect is not followed', async (t) => {
    const elsewhere = await during(t, startPeer())
    for (const status of [302, 307]) {
      const call = await pending()
      misbehave(call, 'submit', { status, headers: { location: elsewhere.url } })
      refused(t, await api.submit(batchOf(call)), 502, 'upstream_rejected')
      t.equal(await stateOf(call.key), 'rejected')
    }
    t.strictSame(elsewhere.requests, [])
  })

  t.test("-sync gives the platform's answer untouched", async (t) => {
    const call = await pending()
    const body = '{ "segment": 12345678901234567890 }\n'
    misbehave(call, 'sync', { status: 201, body })
    t.has(await api.submitSync(batchOf(call)), { status: 201, text: body })
    t.equal(await stateOf(call.key), 'delivered')
    const other = await pending()
    misbehave(other, 'sync', 'reject')
    refused(t, await api.submitSync(batchOf(other)), 400, 'upstream_rejected')
  })

  t.test('the same result many times at once is sent once', async (t) => {
    const call = await pending()
    // While the first is in flight the others find it queued, and afterwards no longer pending.
    const answers = await Promise.all(Array.from({ length: 10 }, () => api.submit(batchOf(call))))
    t.strictSame(new Set(answers.map(({ body }) => body.results[0].callKey)), new Set([call.key]))
    t.equal(requestsFor(call).filter(({ endpoint }) => endpoint === 'submit').length, 1)
  })

  t.test('neither a result nor a key is logged', async (t) => {
    await service.stop()
    t.notMatch(service.output, new RegExp(`shipped|it broke|not for you|${platform.apiKey}|${CREDENTIALS.API_TOKEN}`))
  })
})

t.test('without UPSTREAM_URL, the result routes answer 503', async (t) => {
  const { api } = await during(t, startInProcess())
  const call = clientCall()
  const key = await api.record(started(call))
  for (const asking of [api.submit(batchOf(call)), api.submitSync(batchOf(call)), api.post(`/v1/calls/${key}/retry`)])
    refused(t, await asking, 503, 'upstream_not_configured', /UPSTREAM_URL/)
  t.equal((await api.call(key)).submission, null)
})
