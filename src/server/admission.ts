import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { type Readable, Transform } from 'node:stream'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import { memoryLimit } from '../config/memory-limit.ts'
import { ApiError } from '../support/errors.ts'
import { afterGathering } from './gathering.ts'

export interface Limits {
  readonly maxRequests: number
  readonly maxBodyBytes: number
}

/** A body is held several times over while it is handled: as bytes, as text, parsed, and on its way to the store. */
const BODIES_SHARE_OF_MEMORY = 1 / 16
const JSON_TYPE = 'application/json'
/** A body that declares no more than this counts whole from the start, which costs less than watching it arrive. */
const SMALL_BODY_BYTES = 16 * 1024

/** A pipelined response has no socket until its turn, and Node would never close it if the connection dropped first. */
function closeWithConnection(response: ServerResponse, connection: Socket): void {
  const close = (): boolean => response.emit('close')
  connection.setMaxListeners(0).once('close', close)
  response.once('socket', () => connection.off('close', close))
}

/** Bounds the requests, and the bytes, that a group of routes has in flight. */
export class Admission {
  readonly #limits: Limits
  requests = 0
  #bytes = 0
  readonly #maxBytes: number

  constructor(limits: Limits) {
    this.#limits = limits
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
    scope.addHook('preParsing', (request, _reply, body, done) => {
      const { 'content-length': declared = 0, 'transfer-encoding': isChunked } = request.raw.headers
      if (isChunked || Number(declared) > SMALL_BODY_BYTES) done(null, this.#metered(request, body))
      else done(this.#hold(request, Number(declared)) ?? null)
    })
    const options = { parseAs: 'buffer', bodyLimit: this.#limits.maxBodyBytes } as const
    scope.addContentTypeParser(JSON_TYPE, options, (_request, bytes, done) => done(null, bytes))
  }

  #refusalOf({ headers }: IncomingMessage): ApiError | undefined {
    if (Number(headers['content-length']) > this.#limits.maxBodyBytes) return this.#tooLarge()
    const encoding = headers['content-encoding']
    if (encoding && encoding.toLowerCase() !== 'identity')
      return new ApiError('unsupported_encoding', 'Content-Encoding is not supported: send the body uncompressed')
    if (this.requests < this.#limits.maxRequests) return undefined
    return new ApiError('overloaded', `MAX_IN_FLIGHT is reached, at ${this.#limits.maxRequests} requests`)
  }

  #tooLarge(): ApiError {
    return new ApiError('body_too_large', `the body is larger than MAX_BODY_BYTES, ${this.#limits.maxBodyBytes} bytes`)
  }

  #hold(request: FastifyRequest, bytes: number): ApiError | undefined {
    this.#bytes += bytes
    request.heldBytes += bytes
    if (request.heldBytes > this.#limits.maxBodyBytes) return this.#tooLarge()
    if (bytes === 0 || this.#bytes <= this.#maxBytes) return undefined
    return new ApiError('overloaded', 'too many large bodies are in flight')
  }

  /** Bytes count as they arrive, so that a sender cannot reserve room just by declaring a length. */
  #metered(request: FastifyRequest, body: Readable): Readable {
    const meter = new Transform({
      transform: (chunk: Buffer, _encoding, done) => {
        request.lastByteAt = performance.now()
        done(this.#hold(request, chunk.length), chunk)
      },
    })
    // The rest is read and dropped, or a sender that is still writing would never get to its answer.
    return body.pipe(meter).on('error', () => body.resume())
  }
}

declare module 'fastify' {
  interface FastifyRequest {
    heldBytes: number
    /** On the clock of `performance.now`. It comes before any wait to be gathered. */
    lastByteAt: number
  }
}
