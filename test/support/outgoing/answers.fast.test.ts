import { once } from 'node:events'
import { brotliCompressSync, deflateSync, gzipSync, zstdCompressSync } from 'node:zlib'
import t from 'tap'
import { retryAfterOf } from '../../../src/support/outgoing/answer.ts'
import { AnswerBudget } from '../../../src/support/outgoing/answer-budget.ts'
import { VERSION } from '../../../src/support/version.ts'
import { freePort } from '../../fixtures/free-port.ts'
import { until } from '../../fixtures/until.ts'
import { posterFor, serve } from './peers.ts'

const JSON_TEXT = '{"größe":1}'
const shown = ({ status, body, flaw, cause }) => cause ?? [status, flaw ?? body.toString()]
const writing = (bytes) => (request) => request.resume().on('end', () => request.socket.end(bytes))

t.test('a request names toolhook, asks for what it can read, and carries the login of its URL', async (t) => {
  const { port } = await serve(t, (request, response) => response.end(JSON.stringify([request.url, request.headers])))
  const [path, headers] = JSON.parse((await posterFor(t)(`http://d%40na:p%3Aw@127.0.0.1:${port}/a?b=1#c`)).body)
  t.equal(path, '/a?b=1')
  t.match(headers, {
    'user-agent': `toolhook/${VERSION}`,
    accept: /^application\/json/,
    'accept-encoding': 'identity',
    'content-length': '2',
    authorization: `Basic ${btoa('d@na:p:w')}`,
  })
})

t.test('an answer that is compressed all the same', async (t) => {
  const post = posterFor(t)
  for (const [encoding, bytes, expected] of [
    ['gzip', gzipSync(JSON_TEXT), JSON_TEXT],
    ['X-GZip', gzipSync(JSON_TEXT), JSON_TEXT],
    ['deflate', deflateSync(JSON_TEXT), JSON_TEXT],
    ['br', brotliCompressSync(JSON_TEXT), JSON_TEXT],
    ['zstd', zstdCompressSync(JSON_TEXT), JSON_TEXT],
    ['identity', JSON_TEXT, JSON_TEXT],
    ['gzip', '', ''],
    ['gzip', JSON_TEXT, 'wrongly compressed'],
    ['gzip', gzipSync(JSON_TEXT).subarray(0, -9), 'wrongly compressed'],
    ['compress', JSON_TEXT, 'wrongly compressed'],
    ['gzip', gzipSync(Buffer.alloc(1e6 + 1)), 'too large'],
  ]) {
    const { url } = await serve(t, (_, response) =>
      response.writeHead(200, { 'content-encoding': encoding }).end(bytes),
    )
    t.strictSame(shown(await post(url)), [200, expected], `${encoding}: ${expected}`)
  }
})

t.test('what servers and firewalls send', async (t) => {
  const post = posterFor(t)
  const head = 'HTTP/1.1 200 OK\r\n'
  for (const [what, listener, expected] of [
    ['a body that ends with the connection', writing(`HTTP/1.0 200 OK\r\n\r\n${JSON_TEXT}`), [200, JSON_TEXT]],
    ['early hints', writing(`HTTP/1.1 103 Early Hints\r\n\r\n${head}content-length: 2\r\n\r\nok`), [200, 'ok']],
    ['a refusal with a page', (_, response) => response.writeHead(403).end('<h1>Blocked'), [403, '<h1>Blocked']],
    ['a redirect', (_, response) => response.writeHead(307, { location: '/' }).end(), [307, '']],
    ['fewer bytes than declared', writing(`${head}content-length: 9\r\n\r\n{}`), [200, 'cut off']],
    ['no last chunk', writing(`${head}transfer-encoding: chunked\r\n\r\n2\r\n{}\r\n`), [200, 'cut off']],
    ['too many bytes', writing(`${head}\r\n${'x'.repeat(1e6 + 1)}`), [200, 'too large']],
    ['too many declared', writing(`${head}content-length: 1000001\r\n\r\nx`), [200, 'too large']],
    ['a close', writing(''), 'broken'],
    ['a reset', (request) => request.socket.resetAndDestroy(), 'broken'],
    ['another protocol', writing('-ERR unknown command\r\n'), 'broken'],
  ]) {
    const { url, connections } = await serve(t, listener)
    t.strictSame([shown(await post(url)), connections.length], [expected, 1], what)
  }
})

t.test('only a request that never left is unreachable', async (t) => {
  const post = posterFor(t)
  let requests = 0
  const { url } = await serve(t, () => requests++)
  t.match(await post(`http://127.0.0.1:${await freePort()}`), { cause: 'unreachable', reason: 'ECONNREFUSED' })
  t.match(await post(url.replace('http', 'https')), { cause: 'unreachable' }, 'TLS to a port without it')
  t.match(await post(url, { signal: AbortSignal.abort() }), { cause: 'unreachable', reason: 'cancelled' })
  t.match(await post(url, { mayLeave: () => false }), { cause: 'unreachable', reason: /not sent/ })

  const request = new AbortController()
  const cancelled = post(url, { signal: request.signal, mayLeave: () => true })
  await until('it has arrived', () => requests > 0)
  request.abort()
  t.match([await cancelled, requests], [{ cause: 'broken' }, 1])
  t.match(await post(url, { timeoutMs: 1000 }), { cause: 'timeout', reason: 'no answer in 1000 ms' })
})

t.test('a request that cannot be repeated leaves an idle connection before gunicorn would close it', async (t) => {
  const post = posterFor(t)
  const { url, server, connections } = await serve(t, (_, response) => response.end())
  server.keepAliveTimeout = 60_000
  await post(url)
  await post(url, { isUnrepeatable: true })
  const [usual, brief] = connections
  await once(brief, 'end', { signal: AbortSignal.timeout(30_000) })
  t.notOk(usual.readableEnded, 'though the server offers a minute, which other requests take')
  t.match([await post(url, { isUnrepeatable: true }), connections.length], [{ status: 200 }, 3])
})

t.test('Retry-After is seconds or a date', async (t) => {
  const delay = (header) => retryAfterOf({ status: 429, headers: { 'retry-after': header } })
  t.strictSame(['2', ' 0.5 ', '0', new Date(0).toUTCString(), 'soon', '', undefined].map(delay), [
    ...[2000, 500, 0, 0],
    ...[undefined, undefined, undefined],
  ])
  t.ok(delay(new Date(Date.now() + 3_600_000).toUTCString()) > 3_000_000)
})

t.test('answers under a budget', async (t) => {
  const post = posterFor(t)
  const page = 'x'.repeat(300_000)
  const { url } = await serve(t, ({ url: path, socket }, response) => {
    socket.on('error', () => {})
    if (path === '/slow') response.write(page)
    if (path === '/small') response.end('small')
    if (path === '/small.gz') response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('small'))
    if (path === '/page') response.end(page)
    if (path === '/page.gz') response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(page))
    if (path === '/closing') response.writeHead(200, { connection: 'close', 'content-length': 300_000 }).end(page)
    if (path === '/unframed') socket.end(`HTTP/1.0 200 OK\r\n\r\n${page}`)
  })

  /** A budget, with how many bytes it has been told of and how many answers it has made wait. */
  function watched(limit) {
    const budget = new AnswerBudget(limit)
    const seen = { bytes: 0, waited: new Set() }
    const open = () => {
      const share = budget.open()
      const add = (bytes) => {
        const turn = share.add(bytes)
        seen.bytes += bytes
        if (turn) seen.waited.add(share)
        return turn
      }
      return { ...share, add }
    }
    return { budget: { open }, seen }
  }

  async function slowAnswer({ budget, seen }) {
    const request = new AbortController()
    const outcome = post(`${url}/slow`, { budget, signal: request.signal })
    await until('its first part is read', () => seen.bytes >= page.length)
    return async () => {
      request.abort()
      ;(await outcome).share[Symbol.dispose]()
    }
  }

  await t.test('a slow one takes no more room than it has used', async (t) => {
    const room = watched(700_000)
    const end = await slowAnswer(room)
    t.strictSame(shown(await post(`${url}/page`, room)), [200, page])
    await end()
  })

  await t.test('past the limit small ones go on, and large ones wait, then come whole, one by one', async (t) => {
    const room = watched(1000)
    const end = await slowAnswer(room)
    const paths = ['/page', '/page.gz', '/closing', '/unframed']
    let inHand = 0
    const large = paths.map(async (path) => {
      const answer = await post(url + path, room)
      const others = inHand++
      await post(`${url}/small`)
      inHand--
      answer.share[Symbol.dispose]()
      return [others, ...shown(answer)]
    })
    await until('all wait', () => room.seen.waited.size === paths.length)
    for (const path of ['/small', '/small.gz']) t.strictSame(shown(await post(url + path, room)), [200, 'small'])
    t.equal(inHand, 0)
    await end()
    t.strictSame(await Promise.all(large), Array(paths.length).fill([0, 200, page]))
  })

  await t.test('the wait is not counted against the timeout, and one that is cancelled leaves nothing', async (t) => {
    const room = watched(1000)
    const end = await slowAnswer(room)
    const request = new AbortController()
    const cancelled = post(`${url}/page`, { ...room, signal: request.signal })
    await until('it waits', () => room.seen.waited.size === 1)
    const patient = post(`${url}/page`, { ...room, timeoutMs: 1500 })
    request.abort()
    ;(await cancelled).share[Symbol.dispose]()
    t.match(await post(`${url}/never`, { timeoutMs: 1600 }), { cause: 'timeout' })
    await end()
    t.strictSame(shown(await patient), [200, page])
  })
})
