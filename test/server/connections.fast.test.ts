import { EventEmitter } from 'node:events'
import { PassThrough } from 'node:stream'
import t from 'tap'
import { Connections } from '../../src/server/connections.ts'

t.test('past their limit, the oldest connections that have had time to speak and are not trusted close', async (t) => {
  let now = 0
  t.capture(performance, 'now', () => now)
  const server = new EventEmitter()
  const connections = new Connections()
  connections.guard({ server, addHook() {} })
  const open = () => {
    const socket = new PassThrough()
    server.emit('connection', socket)
    return socket
  }
  const sockets = Array.from({ length: 2050 }, open)
  const closed = () => sockets.flatMap(({ destroyed }, n) => (destroyed ? n : []))
  connections.trust(sockets[0])
  t.same(closed(), [])
  now += 1000
  open()
  t.same(closed(), [1, 2])
})
