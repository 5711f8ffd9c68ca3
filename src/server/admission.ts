import { promisify } from 'node:util'
import type { FastifyInstance, FastifyReply, FastifyRequest, RouteHandlerMethod } from 'fastify'
import type { Settings } from '../config/settings.ts'
import { ApiError } from '../support/errors.ts'
import { MIB } from '../support/units.ts'
import type { Connections } from './connections.ts'
import { afterGathering } from './gathering.ts'
import { Outbox } from './outbox.ts'
import { bodyTooLarge, readBody } from './read-body.ts'
import { type Place, Room } from './room.ts'

/** Each kind of request has room of its own, so that none can crowd out another. To add a kind, name it here. */
type RoomName = 'deliveries' | 'reads' | 'writes' | 'waiting' | 'passing on' | 'downloads' | 'metrics' | 'pages'

declare module 'fastify' {
  interface FastifyContextConfig {
    /** By default, a GET is in `reads`, and any other method in `writes`. A function gets the query unchecked. */
    room?: RoomName | ((request: FastifyRequest) => RoomName)
    /** For a body that is only passed on. Its true Content-Type is in `rawHeaders`. */
    takesAnyEncoding?: true
  }

  interface FastifyRequest {
    stay: Stay | null
    /** On the clock of `performance.now`. It comes before any wait to be gathered. */
    lastByteAt: number
    /** That of the request's room. */
    outbox: Outbox
    /** Takes room for what the request grows into, beyond its body. It throws when there is none. */
    hold(bytes: number): void
    /** Fastify reads none for a GET. */
    bodyOfAnyMethod(): Promise<Buffer>
  }
}

/** It lasts until the answer is sent and the handler is done, since a client that hangs up stops no handler. */
interface Stay {
  readonly room: Room
  readonly place: Place
  isHandling: boolean
  isClosed: boolean
}

/** A body is held several times over while it is handled: as bytes, as text, and on its way to the store. */
const REQUESTS_SHARE_OF_MEMORY = 1 / 16
const ANSWERS_SHARE_OF_MEMORY = 1 / 8
/** A download holds a page of records, and its text, for as long as it lasts. */
const MEMORY_FOR_EACH_DOWNLOAD = 64 * MIB
const HEADERS_ALLOWANCE_BYTES = 64 * 1024
const BODY_TYPE = 'application/json'

function roomNameOf(request: FastifyRequest): RoomName {
  const { room } = request.routeOptions.config
  if (typeof room === 'function') return room(request)
  return room ?? (request.method === 'GET' || request.method === 'HEAD' ? 'reads' : 'writes')
}

function leaveIfOver({ room, place, isHandling, isClosed }: Stay): void {
  if (isClosed && !isHandling) room.leave(place)
}

function keepingItsPlace(handler: RouteHandlerMethod): RouteHandlerMethod {
  return async function (request, reply) {
    const stay = request.stay as Stay
    if (stay.place.hasLeft) throw new ApiError('invalid_request', 'the connection has closed')
    stay.isHandling = true
    try {
      return await handler.call(this, request, reply)
    } finally {
      stay.isHandling = false
      leaveIfOver(stay)
    }
  }
}

/** Puts each request in its room, and each answer in that room's outbox. */
export class Admission {
  readonly #settings: Settings
  readonly #memoryBytes: number
  readonly #connections: Connections
  readonly #rooms = new Map<RoomName, Room>()
  readonly #outboxes = new Map<RoomName, Outbox>()

  constructor(settings: Settings, memoryBytes: number, connections: Connections) {
    this.#settings = settings
    this.#memoryBytes = memoryBytes
    this.#connections = connections
  }

  get isIdle(): boolean {
    return this.#rooms.values().every(({ requests }) => requests === 0)
  }

  /** For routes that need a secret. A route's own `onRequest` hook can refuse a request before it takes any room. */
  guardRequests(scope: FastifyInstance): void {
    scope.decorateRequest('stay', null)
    scope.decorateRequest('lastByteAt', 0)
    scope.decorateRequest('hold', function (bytes) {
      const { room, place } = this.stay as Stay
      const refusal = room.hold(place, bytes)
      if (refusal) throw refusal
    })
    const { MAX_BODY_BYTES } = this.#settings
    scope.decorateRequest('bodyOfAnyMethod', async function () {
      const { room, place } = this.stay as Stay
      return (
        (this.body as Buffer | undefined) ?? (promisify(readBody)(this, room, place, MAX_BODY_BYTES) as Promise<Buffer>)
      )
    })
    scope.addHook('onRoute', (route) => {
      route.handler = keepingItsPlace(route.handler)
    })
    scope.addHook('onRequest', (request, _reply, done) => {
      const refusal = this.#refusalOf(request)
      if (refusal) return done(refusal)
      // The body is JSON whatever this says, and Fastify would refuse a malformed one.
      request.raw.headers['content-type'] = BODY_TYPE
      request.lastByteAt = performance.now()
      afterGathering(done)
    })
    scope.addHook('preParsing', (request, reply, _body, done) => done(this.#admit(request, reply)))
    scope.addContentTypeParser(BODY_TYPE, (request, _body, done) => {
      const { room, place } = request.stay as Stay
      readBody(request, room, place, MAX_BODY_BYTES, done)
    })
    scope.addHook('onError', ({ stay, raw }, _reply, _error, done) => {
      stay?.room.leave(stay.place)
      this.#connections.distrust(raw.socket)
      done()
    })
  }

  /** For routes whose answers can be large. `name` puts all of them in one room. */
  guardAnswers(scope: FastifyInstance, name?: RoomName): void {
    scope.decorateRequest('outbox')
    scope.addHook('onRequest', (request, reply, done) => {
      request.outbox = this.#outbox(name ?? roomNameOf(request))
      request.outbox.watch(reply.raw)
      done()
    })
    scope.addHook('onSend', ({ outbox }, reply, payload, done) => done(null, outbox.admit(reply, payload)))
  }

  #refusalOf(request: FastifyRequest): ApiError | undefined {
    const { headers } = request.raw
    const { MAX_BODY_BYTES } = this.#settings
    if (Number(headers['content-length']) > MAX_BODY_BYTES) return bodyTooLarge(MAX_BODY_BYTES)
    const encoding = headers['content-encoding']
    if (!encoding || encoding.toLowerCase() === 'identity' || request.routeOptions.config.takesAnyEncoding)
      return undefined
    return new ApiError('unsupported_encoding', 'Content-Encoding is not supported: send the body uncompressed')
  }

  #admit(request: FastifyRequest, reply: FastifyReply): ApiError | null {
    if (reply.raw.destroyed) return new ApiError('invalid_request', 'the connection has closed')
    const room = this.#room(roomNameOf(request))
    const place = room.enter(request.raw)
    if (place instanceof ApiError) return place
    const stay = { room, place, isHandling: false, isClosed: false }
    request.stay = stay
    this.#connections.trust(request.raw.socket)
    reply.raw.on('close', () => {
      stay.isClosed = true
      leaveIfOver(stay)
    })
    return null
  }

  #room(name: RoomName): Room {
    return this.#rooms.getOrInsertComputed(name, () => {
      const { MAX_IN_FLIGHT, MAX_BODY_BYTES, REQUEST_TIMEOUT } = this.#settings
      const maxBytes = Math.max(
        this.#memoryBytes * REQUESTS_SHARE_OF_MEMORY,
        2 * (MAX_BODY_BYTES + HEADERS_ALLOWANCE_BYTES),
      )
      const maxDownloads = Math.ceil(this.#memoryBytes / MEMORY_FOR_EACH_DOWNLOAD)
      const maxRequests = name === 'downloads' ? Math.min(MAX_IN_FLIGHT, maxDownloads) : MAX_IN_FLIGHT
      return new Room({ maxRequests, maxBytes, requestTimeoutMs: REQUEST_TIMEOUT })
    })
  }

  #outbox(name: RoomName): Outbox {
    const maxBytes = this.#memoryBytes * ANSWERS_SHARE_OF_MEMORY
    return this.#outboxes.getOrInsertComputed(name, () => new Outbox(maxBytes, this.#settings.REQUEST_TIMEOUT))
  }
}
