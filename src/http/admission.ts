import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import { memoryLimit } from '../config/memory-limit.js'
import { Refusal } from '../refusal.js'
import { afterGathering } from './gathering.js'

export interface Limits {
  readonly maxRequests: number
  readonly maxBodyBytes: number
}

/** A body is held several times over while it is handled: as bytes, as text, parsed, and on its way to the store. */
const BODIES_SHARE_OF_MEMORY = 1 / 16
const JSON_TYPE = 'application/json'
const NO_BODY = Buffer.alloc(0)

/** Bodies reach handlers as bytes. A route's body schema describes them, and its own reader applies that. */
export function bodyOf(request: FastifyRequest): Buffer {
  return (request.body as Buffer | undefined) ?? NO_BODY
}

/** A pipelined response has no socket until its turn, and Node would never close it if the connection dropped first. */
function closeWithConnection(response: ServerResponse, connection: Socket): void {
  const close = (): boolean => response.emit('close')
  connection.setMaxListeners(0).once('close', close)
  response.once('socket', () => connection.off('close', close))
}

/** Bounds the requests, and the bytes, that a group of routes has in flight. */
export class Admission {
  requests = 0
  #bytes = 0
  readonly #maxBytes: number

  constructor(private readonly limits: Limits) {
    this.#maxBytes = Math.max(memoryLimit() * BODIES_SHARE_OF_MEMORY, 2 * limits.maxBodyBytes)
  }

  guard(scope: FastifyInstance): void {
    scope.decorateRequest('heldBytes', 0)
    scope.decorateRequest('lastByteAt', 0)
    scope.addHook('onRequest', (request, reply, done) => {
      const refusal = this.#refusalOf(request.raw)
      if (refusal) return done(refusal)
      this.requests++
      if (!reply.raw.socket) closeWithConnection(reply.raw, request.raw.socket)
      reply.raw.once('close', () => {
        this.requests--
        this.#bytes -= request.heldBytes
      })
      // The body is JSON whatever this says, and Fastify would refuse a malformed one.
      request.raw.headers['content-type'] = JSON_TYPE
      request.lastByteAt = performance.now()
      afterGathering(done)
    })
    scope.removeAllContentTypeParsers()
    scope.addContentTypeParser(JSON_TYPE, (request, body, done) => this.#read(request, body, done))
  }

  #refusalOf({ headers }: IncomingMessage): Refusal | undefined {
    if (Number(headers['content-length']) > this.limits.maxBodyBytes) return this.#tooLarge()
    const encoding = headers['content-encoding']
    if (encoding && encoding.toLowerCase() !== 'identity')
      return new Refusal('unsupported_encoding', 'Content-Encoding is not supported: send the body uncompressed')
    if (this.requests < this.limits.maxRequests) return undefined
    return new Refusal('overloaded', `MAX_IN_FLIGHT is reached, at ${this.limits.maxRequests} requests`)
  }

  #tooLarge(): Refusal {
    return new Refusal('body_too_large', `the body is larger than MAX_BODY_BYTES, ${this.limits.maxBodyBytes} bytes`)
  }

  /** Bytes count as they arrive, so that a sender cannot reserve room just by declaring a length. */
  #read(request: FastifyRequest, body: IncomingMessage, done: (error: Error | null, body?: Buffer) => void): void {
    const chunks: Buffer[] = []
    const refuse = (refusal: Refusal): void => {
      // The rest is read and dropped, or a sender that is still writing would never get to its answer.
      body.resume()
      done(refusal)
    }
    const collect = (): void => {
      for (let chunk: Buffer | null = body.read(); chunk; chunk = body.read()) {
        chunks.push(chunk)
        this.#bytes += chunk.length
        request.heldBytes += chunk.length
      }
      if (request.heldBytes > this.limits.maxBodyBytes) refuse(this.#tooLarge())
      else if (this.#bytes > this.#maxBytes) refuse(new Refusal('overloaded', 'too many large bodies are in flight'))
      else if (body.complete) done(null, chunks.length === 1 ? chunks[0] : Buffer.concat(chunks))
      else body.once('readable', collectMore)
    }
    const collectMore = (): void => {
      request.lastByteAt = performance.now()
      collect()
    }
    collect()
  }
}

declare module 'fastify' {
  interface FastifyRequest {
    heldBytes: number
    /** On the clock of `performance.now`. It comes before any wait to be gathered. */
    lastByteAt: number
  }
}
