import type { ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import type { FastifyInstance } from 'fastify'
import { SECOND } from '../support/units.ts'

const MAX_STRANGERS = 2048
const TIME_TO_SPEAK_MS = SECOND
const MAX_PIPELINED = 1024

/** Bounds what anyone can hold without a secret, and outside any room. */
export class Connections {
  /** Those that have had no request admitted, or whose last one failed, with the time since which. Oldest first. */
  readonly #strangers = new Map<Socket, number>()
  #pipelined = 0

  guard(server: FastifyInstance): void {
    server.server.on('connection', (socket) => {
      socket.once('close', () => this.#strangers.delete(socket))
      this.distrust(socket)
    })
    server.addHook('onRequest', (request, reply, done) => {
      if (reply.raw.socket) done()
      else this.#awaitTurn(request.raw.socket, reply.raw, done)
    })
  }

  trust(socket: Socket): void {
    this.#strangers.delete(socket)
  }

  distrust(socket: Socket): void {
    if (socket.destroyed || this.#strangers.has(socket)) return
    const now = performance.now()
    this.#strangers.set(socket, now)
    for (const [oldest, since] of this.#strangers) {
      if (this.#strangers.size <= MAX_STRANGERS || now - since < TIME_TO_SPEAK_MS) return
      this.#strangers.delete(oldest)
      oldest.destroy()
    }
  }

  /** A pipelined request begins once those before it are answered, or one packet could order thousands of answers. */
  #awaitTurn(socket: Socket, response: ServerResponse, begin: () => void): void {
    if (socket.destroyed || this.#pipelined >= MAX_PIPELINED) return void socket.destroy()
    this.#pipelined++
    const leave = (): void => void this.#pipelined--
    socket.setMaxListeners(0).once('close', leave)
    response.once('socket', () => {
      socket.off('close', leave)
      leave()
      // Node is still handing the socket over.
      process.nextTick(begin)
    })
  }
}
