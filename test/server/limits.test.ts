import { once } from 'node:events'
import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { standardHeaders, standardKey } from '../../src/support/signing/standard-webhooks.ts'
import { ApiClient, CREDENTIALS } from '../fixtures/api-client.ts'
import { launchService } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { apiHead, deliveryHead, sendRaw, statusOn } from './raw-socket.ts'
import { refused } from './refused.ts'
import { beginDelivery } from './slow-delivery.ts'

const CHUNKED_POST = 'POST /webhooks HTTP/1.1\r\nhost: toolhook\r\ntransfer-encoding: chunked\r\n'

t.test('a slow sender is cut off, and holds up nobody', async (t) => {
  const { api, url } = await during(t, launchService({ REQUEST_TIMEOUT: '2s' }))
  const slow = await beginDelivery(url, started(serverCall()))
  await api.record(started(serverCall()))
  refused(t, await slow.answer, 408, 'request_timeout', /REQUEST_TIMEOUT/)
  t.has(await api.stats(), { total: 1, quarantined: 0 })
})

t.test('sizes and MAX_IN_FLIGHT', async (t) => {
  const { api, url } = await during(t, launchService({ MAX_IN_FLIGHT: '2', MAX_BODY_BYTES: '10000' }))

  t.test('past it a delivery gets 503, reads go on, and the room comes back', async (t) => {
    const begin = () => beginDelivery(url, started(serverCall()))
    const [patient, quitter] = [await begin(), await begin()]
    const answer = await api.deliver(started(serverCall()))
    refused(t, answer, 503, 'overloaded', /MAX_IN_FLIGHT/)
    t.match(answer.headers['retry-after'], /^\d+$/)
    t.strictSame([(await api.stats()).total, (await api.get('/healthz')).status], [0, 200])
    await quitter.abandon()
    await until('a delivery is taken again', () => api.record(started(serverCall())))
    t.equal((await patient.finish()).body.outcome, 'recorded')
  })

  t.test('waits and streams fill only their own room, which comes back when they hang up', async (t) => {
    const key = await api.record(started(serverCall()))
    const wait = (time) => api.get(`/v1/calls/${key}?wait=${time}`)
    const stream = await api.stream()
    const waits = apiHead(`GET /v1/calls/${key}?wait=50s`).repeat(3)
    const pipelined = await sendRaw(t, url, apiHead(`GET /v1/calls/${key}`) + waits)
    // The first answer shows that the waits have arrived. A probe before that could take their place.
    t.equal(await statusOn(pipelined), 200)
    await until('the room is full', async () => (await wait('1ms')).status === 503)
    refused(t, await api.get('/v1/stream'), 503, 'overloaded', /MAX_IN_FLIGHT/)
    for (const path of [`/v1/calls/${key}`, '/metrics']) t.equal((await api.get(path)).status, 200, path)
    t.equal((await api.post('/v1/quarantine/replay')).status, 200)
    pipelined.destroy()
    await stream.close()
    await until('two fit again', async () =>
      (await Promise.all([wait('100ms'), wait('100ms')])).every(({ status }) => status === 200),
    )
  })

  t.test('pipelined requests are answered in order', async (t) => {
    const last = apiHead('GET /nowhere', { connection: 'close' })
    const socket = await sendRaw(t, url, apiHead('GET /v1/calls').repeat(5) + last)
    t.same((await text(socket)).match(/(?<=HTTP\/1.1 )\d+/g), ['200', '200', '200', '200', '200', '404'])
  })

  t.test('a delivery that its headers rule out is refused before its body', async (t) => {
    for (const headers of [{ 'webhook-timestamp': 1 }, { 'webhook-timestamp': 'now' }])
      t.equal(await statusOn(await sendRaw(t, url, deliveryHead({ ...headers, 'content-length': 10 }))), 401)
    t.equal(await statusOn(await sendRaw(t, url, `${CHUNKED_POST}\r\n`)), 401)
  })

  t.test('requests that stall or trickle make way for a signed one', async (t) => {
    for (const isTrickling of [false, true]) {
      const head = deliveryHead({ 'content-length': 9000, expect: '100-continue' })
      const stalled = [await sendRaw(t, url, head), await sendRaw(t, url, head)]
      await Promise.all(stalled.map(statusOn))
      using _trickle = setInterval(() => isTrickling && stalled.map((socket) => socket.write(' ')), 50)
      const deliver = async () => (await api.deliver(started(serverCall()))).status
      t.equal(await deliver(), 503, 'but not at once')
      await until('a delivery is taken', async () => (await deliver()) === 200, { timeoutMs: 10_000 })
      t.equal(await Promise.any(stalled.map(statusOn)), 503)
      for (const socket of stalled) socket.destroy()
    }
  })

  t.test('a body that arrives in several chunks at once is read whole', async (t) => {
    const body = JSON.stringify(started(serverCall()))
    const signature = standardHeaders([standardKey(CREDENTIALS.WEBHOOK_SECRET)], 'msg_chunks', body)
    const headers = Object.entries(signature).map(([name, value]) => `${name}: ${value}\r\n`)
    const chunks = [...body.match(/.{1,50}/g), ''].map((chunk) => `${chunk.length.toString(16)}\r\n${chunk}\r\n`)
    const socket = connect(Number(new URL(url).port), '127.0.0.1')
    t.teardown(() => socket.destroy())
    socket.write(`${CHUNKED_POST}${headers.join('')}\r\n${chunks.join('')}`)
    t.match(String(await once(socket, 'data')), /^HTTP\/1.1 200 /)
  })

  t.test('a sender that reads only once it has written everything still gets its 413', async (t) => {
    const body = 'x'.repeat(32 * 2 ** 20)
    const socket = connect(Number(new URL(url).port), '127.0.0.1')
    t.teardown(() => socket.destroy())
    socket.write(deliveryHead({ 'transfer-encoding': 'chunked' }))
    await new Promise((written) => socket.write(`${body.length.toString(16)}\r\n${body}\r\n0\r\n\r\n`, written))
    t.match(String(await once(socket, 'data')), /^HTTP\/1.1 413 /)
  })

  t.test('results and headers have their limits too', async (t) => {
    const large = submissionFor(clientCall(), { text: 'x'.repeat(10_000) })
    refused(t, await api.submit(large), 413, 'body_too_large', /MAX_BODY_BYTES/)
    refused(t, await api.get('/v1/stats', { 'x-padding': 'x'.repeat(20_000) }), 431, 'invalid_request')
    const many = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`x-${n}`, '1']))
    refused(t, await api.get('/v1/stats', many), 431, 'invalid_request')
  })
})

t.test('the log', async (t) => {
  const service = await during(t, launchService())
  const { api } = service
  const misconfigured = new ApiClient(service.url, { ...CREDENTIALS, WEBHOOK_SECRET: `whsec_${btoa('x'.repeat(32))}` })
  const call = () => serverCall({ argumentsJson: { card: 'private-argument' } })
  for (let n = 0; n < 200; n++) {
    await misconfigured.deliver(started(call()))
    await api.record(completed(call(), { balance: 'private-result' }))
    await api.deliver(`{"private-argument": ${n}`)
  }
  const { text } = await api.get('/metrics')
  await service.stop()

  t.match(text, 'toolhook_deliveries_total{outcome="invalid_signature"} 200', 'every refusal is counted')
  t.ok(service.logs.some(({ msg }) => msg === 'refused a delivery'))
  t.ok(service.logs.length < 30, 'but 600 deliveries make only a few lines')
  t.notMatch(service.output, 'private-')
  t.notMatch(service.output, CREDENTIALS.API_TOKEN)
  t.notMatch(service.output, CREDENTIALS.WEBHOOK_SECRET.slice('whsec_'.length))
})
