import { once } from 'node:events'
import { request } from 'node:http'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { completed, ended, started } from '../../src/simulator/deliveries.ts'
import { ApiClient } from '../fixtures/api-client.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startRedis } from '../fixtures/redis.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'

const MAX_BODY_BYTES = 200_000

/** Texts that a round trip through JSON.parse, or through Lua's cjson, would change. */
const FRAGILE_JSON = [
  '{"id":12345678901234567890123,"pi":3.14159265358979323846264,"huge":1e999,"zero":-0,"price":1.50}',
  '{"list":[],"object":{},"nothing":null,"nested":[[],{},[{}]]}',
  '{"nul":"a\\u0000b","half":"\\ud83d","other":"\\udc00","\\u0000":1}',
  '{"z":1,"10":2,"2":3,"a":4}',
  '{"__proto__":{"isAdmin":true},"constructor":{"prototype":1},"toString":2}',
  '{"snake_case":{"result_json":1},"toolCall":{"id":"inner"},"text":"\\"}],\\\\"}',
  '{ "text" : "Zürich 東京 🏔 \u2028 \ufffd \ufeff" ,\r\n\t"escaped":"\\u00e9\\/" }',
]

const withText = (delivery, json) => JSON.stringify(delivery).replaceAll('{"$":0}', () => json)
const nested = (levels) => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`

testOnBothStores(t, 'the answers to a delivery', async (t, store) => {
  const service = await during(
    t,
    startInProcess({ ...store.fresh(), MAX_BODY_BYTES: String(MAX_BODY_BYTES), IGNORE_EVENTS: 'llm.a, LLM.Summary' }),
  )
  const { api } = service
  const url = await service.listen()
  const outcomeOf = async (delivery, headers) => (await api.deliver(delivery, headers)).body.outcome

  t.test('recorded, duplicate and conflict name the same call', async (t) => {
    const call = serverCall()
    const first = await api.deliver(completed(call))
    const { callKey } = first.body
    t.match(callKey, /^[\w-]+$/)
    t.strictSame([first.status, first.body], [200, { outcome: 'recorded', callKey }])
    const again = await api.deliver(completed(call))
    t.strictSame([again.status, again.body], [200, { outcome: 'duplicate', callKey }])
    const other = await api.deliver(ended(call, { status: 'FAILED' }))
    t.strictSame([other.status, other.body], [200, { outcome: 'conflict', callKey }])
  })

  t.test('a duplicate is one whatever its envelope and spelling', async (t) => {
    const call = serverCall({ id: 'c', name: 'n', serverId: 's', argumentsJson: { a: 1.5, b: ['é'] } })
    const key = await api.record(completed(call, { x: 1, y: 2 }))
    const respelled = `{ "conversation_id": "${call.conversationKey}", "id": "another", "data": {
      "execution_time_ms": 240, "tool_call": { "status": "COMPLETED", "result_json": { "y": 2.0, "x": 1 },
      "arguments_json": { "b": ["\\u00e9"], "a": 15e-1 }, "server_id": "s", "name": "n", "id": "c",
      "end_reason": null, "is_client_tool": false, "later_field": null } } }`
    t.strictSame((await api.deliver(respelled)).body, { outcome: 'duplicate', callKey: key })
    t.equal((await api.call(key)).events.length, 1)
  })

  t.test('any difference in what the event says is a conflict', async (t) => {
    const delivery = completed(serverCall(), { $: 0 })
    const text = withText(delivery, '{"n":9007199254740992}')
    await api.record(text)
    for (const [from, to] of [
      ['9007199254740992', '9007199254740993'],
      ['"240"', '"241"'],
      ['knowledge-tools', 'other-tools'],
      ['"status"', '"endReason":"x","status"'],
      ['"status"', '"laterField":1,"status"'],
    ])
      t.equal(await outcomeOf(text.replace(from, to)), 'conflict', to)
  })

  t.test('an envelope id does not make a duplicate', async (t) => {
    const call = serverCall()
    t.equal(await outcomeOf({ ...started(call), eventId: 'same' }), 'recorded')
    t.equal(await outcomeOf({ ...completed(call), eventId: 'same' }), 'recorded')
  })

  t.test('another kind of event is ignored, unless it may be a misread tool call', async (t) => {
    const before = await api.stats()
    for (const delivery of [
      { eventType: 'billing.invoice_paid', payload: { amount: 1 } },
      { eventType: 'llm.message_published', payload: { toolCalls: [{ id: 'c' }] } },
      { eventType: 'llm.message_published', payload: { text: 'say "toolCall": {}', toolCall: null } },
      { ...started(serverCall()), eventType: 'llm.summary ' },
    ])
      t.strictSame((await api.deliver(delivery)).body, { outcome: 'ignored' }, delivery.eventType)
    t.has((await api.deliver({ invoice: 1 }, { 'webhook-topic': 'billing.paid' })).body, { outcome: 'ignored' })
    t.has(await api.stats(), { total: before.total, quarantined: before.quarantined }, 'nothing is stored')

    for (const delivery of [
      { payload: { amount: 1 } },
      { eventType: 'llm.tool_call_started' },
      { eventType: 'notification', body: { toolCall: { id: 'c' } } },
      { eventType: 'notification', body: { tool_call: { id: 'c' } } },
      { eventType: 'notification', body: JSON.stringify(started(serverCall())) },
      { eventType: 'llm.step_changed', payload: { steps: [{ toolCall: {} }] } },
      '{"eventType":"billing.paid","body":{"tool\\u0043all" : {}}}',
    ])
      refused(t, await api.deliver(delivery), 400, 'invalid_event', /toolCall is missing/)
  })

  t.test('under an unknown name, a toolCall goes by its status', async (t) => {
    const key = await api.record({ ...ended(serverCall(), { status: 'FAILED' }), eventType: 'llm.tool_failed' })
    t.hasStrict(await api.call(key), { status: 'FAILED', events: [{ name: 'llm.tool_failed' }] })
  })

  t.test('a sender may check the URL, unsigned', async (t) => {
    for (const method of ['GET', 'HEAD']) t.equal((await api.send(method, '/webhooks')).status, 200, method)
  })

  t.test('the body is JSON whatever its Content-Type, and may start with a BOM', async (t) => {
    for (const type of ['text/plain', 'application/x-www-form-urlencoded', 'application/json; charset=utf-16', ';', ''])
      t.equal(await outcomeOf(started(serverCall()), { 'content-type': type }), 'recorded', type)
    const call = serverCall()
    const key = await api.record(`\ufeff${JSON.stringify(started(call))}`)
    t.strictSame((await api.call(key)).argumentsJson, call.argumentsJson)
  })

  t.test('only the identity encoding is read', async (t) => {
    const body = JSON.stringify(started(serverCall()))
    refused(t, await api.deliver(gzipSync(body), { 'content-encoding': 'gzip' }), 415, 'unsupported_encoding')
    t.equal(await outcomeOf(body, { 'content-encoding': 'Identity' }), 'recorded')
  })

  t.test('MAX_BODY_BYTES is exact, with or without a Content-Length', async (t) => {
    const sender = new ApiClient(url)
    const ofSize = (size) => JSON.stringify(started(serverCall())).padEnd(size)
    for (const headers of [{}, { 'transfer-encoding': 'chunked' }]) {
      t.equal((await sender.deliver(ofSize(MAX_BODY_BYTES), headers)).body.outcome, 'recorded')
      refused(t, await sender.deliver(ofSize(MAX_BODY_BYTES + 1), headers), 413, 'body_too_large', /MAX_BODY_BYTES/)
    }
  })

  t.test('a Content-Length past the limit is refused before the body is sent', async (t) => {
    const sending = request(`${url}/webhooks`, { method: 'POST', headers: { 'content-length': 1e9 }, agent: false })
    sending.flushHeaders()
    const [response] = await once(sending, 'response')
    sending.destroy()
    t.equal(response.statusCode, 413)
  })

  t.test('nesting stops at 128 levels', async (t) => {
    const ofDepth = (levels) => withText(started(serverCall({ argumentsJson: { $: 0 } })), nested(levels - 3))
    t.equal(await outcomeOf(ofDepth(128)), 'recorded')
    refused(t, await api.deliver(ofDepth(129)), 400, 'invalid_event', /128 levels/)
    refused(t, await api.deliver('['.repeat(100_000)), 400, 'invalid_event', /128 levels/)
    t.equal(await outcomeOf(started(serverCall({ argumentsJson: { text: '[{'.repeat(200) } }))), 'recorded')
  })

  t.test('arguments, results and deliveries come back as they went in, after a restart too', async (t) => {
    const sent = []
    for (const json of FRAGILE_JSON) {
      const call = serverCall({ argumentsJson: { $: 0 } })
      const ending = ended(call, { status: 'COMPLETED', resultJson: { $: 0 }, endReason: { $: 0 } })
      const bodies = [withText(started(call), json), withText(ending, json)]
      await api.record(bodies[0])
      sent.push({ json, bodies, call, key: await api.record(bodies[1]) })
    }
    t.notMatch(service.output, /isAdmin|12345678901234567890123/, 'none of it is logged')
    await service.restart()

    for (const { json, bodies, call, key } of sent) {
      const single = await api.get(`/v1/calls/${key}`)
      const listed = await api.get(`/v1/calls?conversationKey=${call.conversationKey}`)
      for (const field of ['argumentsJson', 'resultJson', 'endReason'])
        t.ok(
          [single, listed].every(({ text }) => text.includes(`"${field}":${json}`)),
          `${field} of sample ${FRAGILE_JSON.indexOf(json)}`,
        )
      t.strictSame(
        single.body.events.map(({ body }) => body),
        bodies,
      )
      t.equal(await outcomeOf(bodies[1]), 'duplicate')
    }
  })
})

testWithRedis(t, 'a delivery that cannot be stored is answered 503, a duplicate too', async (t) => {
  const redis = await during(t, startRedis())
  const { api } = await during(t, startInProcess(redis.settings))
  const known = started(serverCall())
  await api.record(known)
  await redis.kill()
  for (const answer of await Promise.all([known, started(serverCall()), '{'].map((body) => api.deliver(body)))) {
    refused(t, answer, 503, 'store_unavailable')
    t.match(answer.headers['retry-after'], /^\d+$/)
  }
  t.equal((await api.get('/healthz')).status, 200)
  refused(t, await api.get('/readyz'), 503, 'store_unavailable')
})
