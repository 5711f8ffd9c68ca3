import dns from 'node:dns'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { connect } from 'node:net'
import { setDefaultCACertificates } from 'node:tls'
import t from 'tap'
import { parseSettings } from '../../../src/config/parse-settings.ts'
import { clientCall } from '../../../src/simulator/calls.ts'
import { started } from '../../../src/simulator/deliveries.ts'
import { directHosts } from '../../../src/support/outgoing/direct-hosts.ts'
import { makeCertificate, OPENSSL } from '../../fixtures/certificate.ts'
import { freePort } from '../../fixtures/free-port.ts'
import { startInProcess } from '../../fixtures/in-process.ts'
import { during, testNeeding } from '../../fixtures/suites.ts'
import { until } from '../../fixtures/until.ts'
import { posterFor, serve } from './peers.ts'

// Every name is this machine, so a request that misses its proxy goes nowhere else.
const { lookup } = dns
dns.lookup = (_name, ...rest) => lookup('127.0.0.1', ...rest)

/** Answers http:// requests itself, and tunnels to the same port on loopback. */
async function startProxy(t, status = 200) {
  const seen = []
  const note = ({ method, url, headers }) => seen.push([method, url, headers['proxy-authorization']].join(' ').trim())
  const proxy = await serve(t, (request, response) => {
    note(request)
    response.writeHead(status).end('{"by":"the proxy"}')
  })
  proxy.server.keepAliveTimeout = 0
  proxy.server.on('connect', (request, socket) => {
    note(request)
    if (status !== 200) return socket.end(`HTTP/1.1 ${status} No\r\n\r\n`)
    const target = connect(request.url.split(':')[1], '127.0.0.1').on('error', () => {})
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n')
    socket.pipe(target).pipe(socket)
  })
  return { ...proxy, seen }
}

const posterWith = (t, environment) => posterFor(t, parseSettings(environment))

t.test('an http:// request goes to HTTP_PROXY as it is, since company proxies tunnel only to port 443', async (t) => {
  const { port, seen } = await startProxy(t)
  for (const environment of [
    { HTTP_PROXY: `http://dana:p%40ss@127.0.0.1:${port}` },
    { http_proxy: `127.0.0.1:${port}` },
  ])
    t.match(await posterWith(t, environment)('http://billing.test/tools?a=1'), { status: 200 })
  t.strictSame(seen, [
    `POST http://billing.test/tools?a=1 Basic ${btoa('dana:p@ss')}`,
    'POST http://billing.test/tools?a=1',
  ])
})

t.test('NO_PROXY and loopback are reached directly', async (t) => {
  const proxy = await startProxy(t)
  const { port } = await serve(t, (_, response) => response.end('direct'))
  const post = posterWith(t, { HTTP_PROXY: proxy.url, no_proxy: 'Billing.test, .svc.test' })
  for (const host of ['billing.test', 'eu.billing.test', 'crm.svc.test', 'localhost', 'app.localhost', '127.0.0.1'])
    t.equal(String((await post(`http://${host}:${port}`)).body), 'direct', host)
  await post(`http://notbilling.test:${port}`)
  t.strictSame(proxy.seen, [`POST http://notbilling.test:${port}/`])
})

t.test('NO_PROXY may have ranges, as it does in Kubernetes', async (t) => {
  const isDirect = directHosts('.svc, 10.0.0.0/8 fd00::/8,192.0.2.0/99')
  const direct = ['10.1.2.3', '[fd00::7]', '127.9.9.9', '[::1]', '[::ffff:7f00:1]', 'localhost.']
  t.strictSame([...direct, '11.0.0.1', '192.0.2.1', '[fe00::1]', 'localhost.test'].filter(isDirect), direct)
})

t.test('a request that a proxy refuses has not arrived', async (t) => {
  const asking = posterWith(t, { HTTP_PROXY: (await startProxy(t, 407)).url })
  for (const url of ['http://billing.test', 'https://billing.test'])
    t.match(await asking(url), { cause: 'unreachable', reason: /407/ }, url)
  const forbidding = posterWith(t, { HTTPS_PROXY: (await startProxy(t, 403)).url })
  t.match(await forbidding('https://billing.test'), { cause: 'unreachable', reason: /Proxy.*403/ })
  const down = posterWith(t, { HTTP_PROXY: `127.0.0.1:${await freePort()}` })
  t.match(await down('http://billing.test'), { cause: 'unreachable', reason: 'ECONNREFUSED' })
})

t.test('a request that cannot be repeated leaves an idle connection to a proxy too', async (t) => {
  const { url, connections } = await startProxy(t)
  const post = posterWith(t, { HTTP_PROXY: url })
  await post('http://billing.test')
  await post('http://billing.test', { isUnrepeatable: true })
  const [usual, brief] = connections
  await once(brief, 'end')
  t.notOk(usual.readableEnded)
})

testNeeding(t, OPENSSL, 'an https:// request is tunnelled through HTTPS_PROXY, and checked end to end', async (t) => {
  const files = makeCertificate('billing.test')
  const [cert, key] = [readFileSync(files.cert), readFileSync(files.key)]
  setDefaultCACertificates([cert])
  const { port } = await serve(t, (_, response) => response.end('the handler'), createServer({ cert, key }))
  const [plain, secure] = [await startProxy(t), await startProxy(t)]
  const post = posterWith(t, { HTTP_PROXY: plain.url, HTTPS_PROXY: secure.url })
  t.equal(String((await post(`https://billing.test:${port}`)).body), 'the handler')
  t.match(await post(`https://other.test:${port}`), { cause: 'unreachable', reason: 'ERR_TLS_CERT_ALTNAME_INVALID' })
  t.strictSame([plain.seen, secure.seen], [[], [`CONNECT billing.test:${port}`, `CONNECT other.test:${port}`]])
})

t.test('handlers, the platform and notifications are all reached through the proxy', async (t) => {
  const { url, seen } = await startProxy(t)
  const peers = {
    TOOL_HANDLERS: '*=http://handler.test',
    UPSTREAM_URL: 'http://platform.test',
    NOTIFY_URL: 'http://chat.test',
  }
  const settings = {
    ...peers,
    UPSTREAM_API_KEY: 'a-key',
    NOTIFY_ON: 'result.delivered',
    WATCH_FOR: '0s',
    HTTP_PROXY: url,
  }
  const { api } = await during(t, startInProcess(settings))
  await api.record(started(clientCall()))
  await until('three requests', () => seen.length === 3)
  t.match(seen, [/handler\.test/, /platform\.test.*submit/, /chat\.test/])
})
