import type { ServerResponse } from 'node:http'
import { Readable } from 'node:stream'
import type { FastifyReply } from 'fastify'
import { MAX_READ_BYTES } from '../store/contract.ts'
import { Budget, type Share } from '../support/budget.ts'
import { ApiError } from '../support/errors.ts'
import { SECOND } from '../support/units.ts'
import { JSON_TYPE, prepareError } from './replies.ts'
import { TICK_MS, Watchlist } from './watchlist.ts'

/** Bytes that have their room. Disposing of the parcel gives that back. */
export interface Parcel extends Disposable {
  readonly chunks: readonly Buffer[]
}

interface Reader {
  readonly response: ServerResponse
  takenBytes: number
  idleMs: number
}

/** Small answers have a lane of their own, so that they never wait for large ones. */
interface Lane {
  readonly budget: Budget
  readonly holders: Map<ServerResponse, Share>
  waiting: number
}

/** An answer this small costs about what its connection does, so it is not counted. */
const TINY_BYTES = 8 * 1024
const SMALL_BYTES = 256 * 1024
const SMALL_LANE_SHARE = 1 / 4
const PIECE_BYTES = 64 * 1024
/** The system reports a reader's progress in steps of up to a megabyte or two. */
const CROWDED_PATIENCE_MS = 2 * SECOND

const lengthOf = (chunks: readonly Buffer[]): number => chunks.reduce((sum, { length }) => sum + length, 0)
const newLane = (bytes: number): Lane => ({ budget: new Budget(bytes), holders: new Map(), waiting: 0 })

/** A write shows no progress until all of it is taken, so large ones go in pieces. */
export function* inPieces(chunks: readonly Buffer[]): Iterable<Buffer> {
  for (const chunk of chunks)
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield chunk.subarray(at, at + PIECE_BYTES)
}

/** Bounds the answers of one room that are being built and being sent, and cuts off readers that take nothing. */
export class Outbox {
  readonly #patienceMs: number
  readonly #building: Budget
  readonly #lanes: readonly [small: Lane, large: Lane]
  readonly #readers = new Watchlist<Reader>((reader) => this.#check(reader))

  constructor(maxBytes: number, patienceMs: number) {
    this.#patienceMs = patienceMs
    this.#building = new Budget(maxBytes)
    this.#lanes = [newLane(maxBytes * SMALL_LANE_SHARE), newLane(maxBytes)]
  }

  /** However the response is written, its reader is cut off once it takes nothing. */
  watch(response: ServerResponse): void {
    if (response.destroyed) return
    const reader = { response, takenBytes: 0, idleMs: 0 }
    this.#readers.add(reader)
    response.once('close', () => this.#readers.delete(reader))
  }

  /** For work that reads up to a page from the store. Only a few such run at once. */
  async inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    using _turn = await this.#building.acquire(MAX_READ_BYTES)
    return await work()
  }

  /** Builds in turn. What finds no room is dropped, and built again once there is some, so waiting holds nothing. */
  async pack(response: ServerResponse, build: () => Promise<Iterable<string | Buffer>>): Promise<Parcel> {
    const buildBytes = (): Promise<Buffer[]> =>
      this.inTurn(async () =>
        response.destroyed
          ? []
          : Array.from(await build(), (part) => (typeof part === 'string' ? Buffer.from(part) : part)),
      )
    const first = await buildBytes().then((chunks) => this.#tryToPack(response, chunks) ?? lengthOf(chunks))
    if (typeof first !== 'number') return first

    const lane = this.#laneFor(first)
    lane.waiting++
    const share = await lane.budget.acquire(first)
    lane.waiting--
    try {
      return this.#parcel(response, await buildBytes(), lane, share)
    } catch (error) {
      share[Symbol.dispose]()
      throw error
    }
  }

  /** Sends JSON that may be large, from the parts of its text. `build` may run twice. */
  async sendJson(reply: FastifyReply, build: () => Promise<Iterable<string>>): Promise<void> {
    const parcel = await this.pack(reply.raw, build)
    await reply.type(JSON_TYPE).send(this.#payloadOf(reply, parcel))
  }

  /** For an answer that exists already, and so cannot wait. It gives what to send in its place. */
  admit(reply: FastifyReply, payload: unknown): unknown {
    if (!(typeof payload === 'string' || payload instanceof Buffer) || payload.length <= TINY_BYTES) return payload
    if (this.#lanes.some(({ holders }) => holders.has(reply.raw))) return payload
    const bytes = typeof payload === 'string' ? Buffer.from(payload) : payload
    let parcel = this.#tryToPack(reply.raw, [bytes])
    if (!parcel) for (const reader of this.#readers) this.#cutOffIfStalled(reader, this.#laneFor(bytes.length))
    parcel ??= this.#tryToPack(reply.raw, [bytes])
    if (parcel) return this.#payloadOf(reply, parcel)
    return prepareError(
      reply,
      new ApiError('overloaded', 'the request was carried out, but too many large answers are unread to send its own'),
    )
  }

  #laneFor(bytes: number): Lane {
    return this.#lanes[bytes <= SMALL_BYTES ? 0 : 1]
  }

  #tryToPack(response: ServerResponse, chunks: readonly Buffer[]): Parcel | undefined {
    const length = lengthOf(chunks)
    if (length <= TINY_BYTES) return { chunks, [Symbol.dispose]() {} }
    const lane = this.#laneFor(length)
    const share = lane.budget.tryAcquire(length)
    return share && this.#parcel(response, chunks, lane, share)
  }

  #parcel(response: ServerResponse, chunks: readonly Buffer[], lane: Lane, share: Share): Parcel {
    share.resize(lengthOf(chunks))
    lane.holders.set(response, share)
    return {
      chunks,
      [Symbol.dispose]() {
        lane.holders.delete(response)
        share[Symbol.dispose]()
      },
    }
  }

  #payloadOf(reply: FastifyReply, parcel: Parcel): Buffer | Readable {
    if (reply.raw.destroyed) parcel[Symbol.dispose]()
    else reply.raw.once('close', () => parcel[Symbol.dispose]())
    const length = lengthOf(parcel.chunks)
    if (length <= PIECE_BYTES) return Buffer.concat(parcel.chunks)
    reply.header('content-length', length)
    return Readable.from(inPieces(parcel.chunks), { objectMode: false })
  }

  #check(reader: Reader): void {
    const { response } = reader
    const takenBytes = (response.socket?.bytesWritten ?? 0) - response.writableLength
    const isIdle = response.writableLength > 0 && takenBytes === reader.takenBytes
    reader.takenBytes = takenBytes
    reader.idleMs = isIdle ? reader.idleMs + TICK_MS : 0
    if (reader.idleMs >= this.#patienceMs) response.destroy()
    for (const lane of this.#lanes) if (lane.waiting > 0) this.#cutOffIfStalled(reader, lane)
  }

  #cutOffIfStalled({ response, idleMs }: Reader, lane: Lane): void {
    const share = lane.holders.get(response)
    if (!share || idleMs < CROWDED_PATIENCE_MS) return
    response.destroy()
    share[Symbol.dispose]()
  }
}
