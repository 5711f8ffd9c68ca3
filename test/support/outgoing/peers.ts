import { once } from 'node:events'
import { createServer, type RequestListener, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Test } from 'tap'
import { HttpClient, type Post, type Proxies } from '../../../src/support/outgoing/http-client.ts'

/** A server that a test writes each byte of, with the connections that it has taken. */
export async function serve(t: Test, listener?: RequestListener, server: Server = createServer()) {
  const connections = []
  if (listener) server.on('request', listener)
  server.on('connection', (socket) => connections.push(socket))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => {
    server.close()
    for (const socket of connections) socket.destroy()
  })
  const { port } = server.address() as AddressInfo
  return { server, port, url: `http://127.0.0.1:${port}`, connections }
}

export function posterFor(t: Test, proxies?: Proxies) {
  const client = new HttpClient(proxies)
  t.teardown(() => client.close())
  return (url: string, more: Partial<Post> = {}) =>
    client.post({ url: new URL(url), headers: {}, body: '{}', timeoutMs: 30_000, maxAnswerBytes: 1e6, ...more })
}
