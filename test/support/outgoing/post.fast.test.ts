import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createSecureServer } from 'node:http2'
import { setDefaultCACertificates } from 'node:tls'
import t from 'tap'
import { HttpClient } from '../../../src/support/outgoing/http-client.ts'
import { makeCertificate, OPENSSL } from '../../fixtures/certificate.ts'
import { testNeeding } from '../../fixtures/suites.ts'
import { until } from '../../fixtures/until.ts'

testNeeding(t, OPENSSL, 'one dropped connection breaks one request, though the peer offers HTTP/2', async (t) => {
  const files = makeCertificate()
  const [cert, key] = [readFileSync(files.cert), readFileSync(files.key)]
  setDefaultCACertificates([cert])
  const connections = []
  const waiting = []
  await using peer = createSecureServer({ cert, key, allowHTTP1: true }, (request, response) => {
    if (request.url === '/wait') waiting.push(response)
    else response.end()
  })
  peer.on('secureConnection', (socket) => connections.push(socket))
  await once(peer.listen(0, '127.0.0.1'), 'listening')

  await using cleanup = new AsyncDisposableStack()
  const poster = cleanup.adopt(new HttpClient(), (made) => made.close())
  const post = (path) => {
    const url = new URL(path, `https://localhost:${peer.address().port}`)
    return poster.post({ url, headers: {}, body: '{}', timeoutMs: 30_000, maxAnswerBytes: 100 })
  }

  t.match(await post('/'), { status: 200 }, 'the first connection is open, and its protocol agreed')
  const outcomes = Array.from({ length: 4 }, () => post('/wait'))
  await until('all four have arrived', () => waiting.length === 4)
  connections.at(-1).destroy()
  await Promise.race(outcomes)
  for (const response of waiting) response.end()
  const endings = (await Promise.all(outcomes)).map(({ status, cause }) => status ?? cause)
  t.strictSame(endings.sort(), [200, 200, 200, 'broken'])
})
