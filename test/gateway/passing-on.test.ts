import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { USER_AGENT } from '../../src/support/outgoing/http-client.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'

const KEY = 'the-key-of-the-platform'

/** The service before a platform whose every byte the test writes and sees. */
async function gateway(t, settingsFor = (_url) => ({})) {
  const platform = { seen: [], answer: (response) => response.end() }
  const server = createServer(async (incoming, response) => {
    const { method, url, headersDistinct: headers } = incoming
    platform.seen.push({ method, url, headers: { ...headers }, body: await buffer(incoming), response })
    platform.answer(response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const UPSTREAM_URL = `http://127.0.0.1:${server.address().port}`
  const service = await during(t, startInProcess({ UPSTREAM_URL, UPSTREAM_API_KEY: KEY, ...settingsFor(UPSTREAM_URL) }))
  const { port } = new URL(await service.listen())
  const open = (path, { headers, body, method = 'POST' } = {}) =>
    request({ host: '127.0.0.1', port, path, method, agent: false, headers: { 'x-api-key': KEY, ...headers } }).end(
      body,
    )
  const head = async (...args) => (await once(open(...args), 'response'))[0]
  const ask = async (...args) => {
    const answer = await head(...args)
    return { status: answer.statusCode, headers: { ...answer.headersDistinct }, body: await buffer(answer) }
  }
  return { platform, server, service, open, head, ask }
}

const codeOf = ({ status, body }) => [status, JSON.parse(body).error.code]

t.test('requests and answers pass untouched', async (t) => {
  const { platform, ask } = await gateway(t, (url) => ({ UPSTREAM_URL: `${url}/base/` }))
  const body = gzipSync('{"n": 9007199254740993}')
  const endToEnd = { 'content-encoding': ['gzip'], 'x-twice': ['1', '2'], 'content-length': [String(body.length)] }
  const hopByHop = { connection: 'x-hop', 'x-hop': '1', 'proxy-authorization': 'Basic eDp5', te: 'trailers' }
  platform.answer = (response) => response.writeHead(418, { ...endToEnd, ...hopByHop, date: 'then' }).end(body)

  for (const method of ['POST', 'GET', 'PATCH']) {
    const sent = {
      ...endToEnd,
      'content-type': ['not a type'],
      'user-agent': ['theirs'],
      authorization: ['Bearer theirs'],
    }
    const answer = await ask('/api/v1/a%20b/?q=a+b&q', { method, body, headers: { ...sent, ...hopByHop } })
    const { host, connection, ...headers } = platform.seen.at(-1).headers
    t.strictSame(headers, { ...sent, 'x-api-key': [KEY] })
    t.has(platform.seen.at(-1), { method, url: '/base/api/v1/a%20b/?q=a+b&q', body })
    const { connection: _, 'keep-alive': __, ...answered } = answer.headers
    t.strictSame({ ...answer, headers: answered }, { status: 418, headers: { ...endToEnd, date: ['then'] }, body })
  }

  await ask('/api/v1/a', { headers: { authorization: `bearer ${CREDENTIALS.API_TOKEN}` } })
  await ask('/api/v1/a', { headers: { authorization: `Bearer ${KEY}`, 'x-api-key': CREDENTIALS.API_TOKEN } })
  t.notMatch(JSON.stringify(platform.seen.map(({ headers }) => headers)), CREDENTIALS.API_TOKEN)
  t.match(platform.seen.at(-1).headers, { 'user-agent': [USER_AGENT], 'content-type': undefined })
})

t.test('what is refused never reaches the platform', async (t) => {
  const { platform, ask } = await gateway(t, () => ({ MAX_BODY_BYTES: '1kB' }))
  const chunked = { body: 'x'.repeat(2000), headers: { 'transfer-encoding': 'chunked' } }
  t.strictSame(codeOf(await ask('/api/v1/a', { headers: { 'x-api-key': 'wrong' } })), [401, 'unauthorized'])
  t.strictSame(codeOf(await ask('/api/v1/a', { headers: { 'x-api-key': CREDENTIALS.API_TOKEN } })), [403, 'forbidden'])
  t.strictSame(codeOf(await ask('/api/v1/a/%2e%2e/../b')), [400, 'invalid_request'])
  for (const method of ['POST', 'GET'])
    t.strictSame(codeOf(await ask('/api/v1/a', { ...chunked, method })), [413, 'body_too_large'])
  t.strictSame(platform.seen, [])
})

t.test('a platform that fails is asked once', async (t) => {
  const { platform, server, ask, head } = await gateway(t, () => ({ UPSTREAM_SYNC_TIMEOUT: '300ms' }))
  platform.answer = () => {}
  t.strictSame(codeOf(await ask('/api/v1/a')), [504, 'upstream_unavailable'])
  platform.answer = (response) => response.destroy()
  t.strictSame(codeOf(await ask('/api/v1/a', { method: 'GET' })), [502, 'upstream_unavailable'])
  platform.answer = (response) => response.write('{"half":')
  await t.rejects(buffer(await head('/api/v1/a')), { code: 'ECONNRESET' }, 'half an answer cannot pass for a whole one')
  t.equal(platform.seen.length, 3)
  server.close().closeAllConnections()
  t.strictSame(codeOf(await ask('/api/v1/a')), [502, 'upstream_unavailable'])
})

t.test('answers are streamed, in a room of their own', async (t) => {
  const { platform, service, open, head, ask } = await gateway(t, () => ({ MAX_IN_FLIGHT: '1' }))
  const hungUp = () => until('the platform is hung up on', () => platform.seen.at(-1).response.closed)
  platform.answer = (response) => response.write('data: 1\n\n')
  const streamed = await head('/api/v1/events')
  t.equal(String((await once(streamed, 'data'))[0]), 'data: 1\n\n')
  t.strictSame(codeOf(await ask('/api/v1/a')), [503, 'overloaded'])
  t.match(await service.api.deliver(started(serverCall())), { status: 200 })
  t.match(await service.api.post('/v1/quarantine/replay'), { status: 200 })
  streamed.destroy()
  await hungUp()

  platform.answer = () => {}
  const impatient = open('/api/v1/a').on('error', () => {})
  await until('the platform has it', () => platform.seen.length === 2)
  impatient.destroy()
  await hungUp()

  const large = Buffer.alloc(20_000_000, 'x')
  platform.answer = (response) => response.end(large)
  t.ok((await ask('/api/v1/llm/list-pending-client-tools')).body.equals(large), 'an answer may pass MAX_BODY_BYTES')
  t.strictSame(
    service.logs.filter(({ level }) => level >= 50),
    [],
  )
})

t.test('HTTP_PROXY applies', async (t) => {
  const { platform, server, ask } = await gateway(t, (url) => ({
    UPSTREAM_URL: 'http://platform.invalid',
    HTTP_PROXY: url,
  }))
  // The one server is the proxy too, so nothing looks the name up.
  server.on('connect', (_request, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    server.emit('connection', socket)
  })
  t.match(await ask('/api/v1/a', { headers: { 'x-twice': ['1', '2'] } }), { status: 200 })
  t.match(platform.seen, [{ url: /\/api\/v1\/a$/, headers: { host: ['platform.invalid'], 'x-twice': ['1', '2'] } }])
})
