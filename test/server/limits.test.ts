import { once } from 'node:events'
import { connect } from 'node:net'
import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { standardHeaders, standardKey } from '../../src/support/signing/standard-webhooks.ts'
import { ApiClient, CREDENTIALS } from '../fixtures/api-client.ts'
import { launchService } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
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

  t.test('the room comes back from pipelined requests that were never answered', async (t) => {
    const key = await api.record(started(serverCall()))
    const socket = connect(Number(new URL(url).port), '127.0.0.1')
    const waiting = `GET /v1/calls/${key}?wait=50s HTTP/1.1\r\nhost: toolhook\r\nx-api-key: ${CREDENTIALS.API_TOKEN}\r\n`
    socket.write(`${waiting}expect: 100-continue\r\n\r\n${waiting}\r\n`)
    await once(socket, 'data')
    refused(t, await api.get('/v1/stats'), 503, 'overloaded', /MAX_IN_FLIGHT/)
    socket.destroy()
    await until('there is room again', async () => (await api.get('/v1/stats')).status === 200)
    const pair = await Promise.all([1, 2].map(() => api.get(`/v1/calls/${key}?wait=300ms`)))
    t.strictSame(
      pair.map(({ status }) => status),
      [200, 200],
    )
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
    socket.write(`${CHUNKED_POST}\r\n`)
    await new Promise((written) => socket.write(`${body.length.toString(16)}\r\n${body}\r\n0\r\n\r\n`, written))
    t.match(String(await once(socket, 'data')), /^HTTP\/1.1 413 /)
  })

  t.test('results and headers have their limits too', async (t) => {
    const large = submissionFor(clientCall(), { text: 'x'.repeat(10_000) })
    refused(t, await api.submit(large), 413, 'body_too_large', /MAX_BODY_BYTES/)
    refused(t, await api.get('/v1/stats', { 'x-padding': 'x'.repeat(20_000) }), 431, 'invalid_request')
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
  t.notMatch(service.output, CREDENTIALS.WEBHOOK_SECRET.slice('whsec_'.length))
})
