import type { ServerResponse } from 'node:http'
import { isBefore, type Offset } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { type Change, type Cursor, parseCursor, readChanges } from './change-reader.ts'
import { EventStream } from './event-stream.ts'
import type { Feed, Follower } from './feed.ts'
import type { Frames, FrameWriter } from './frames.ts'
import type { StreamQuery } from './schemas.ts'

const HEARTBEAT_MS = 15_000
const STREAMS_BETWEEN_YIELDS = 50

function resumePoint(lastEventId: string, live: Cursor): Cursor | undefined {
  const cursor = parseCursor(lastEventId)
  const isOurs = cursor?.length === live.length && !cursor.some((offset, n) => isBefore(live[n] as Offset, offset))
  return isOurs ? cursor : undefined
}

/** The open streams of this replica. */
export class Streams implements Follower {
  readonly #database: Database
  readonly #feed: Feed
  readonly #frameWriter: FrameWriter
  readonly #open = new Set<EventStream>()
  #heartbeat: NodeJS.Timeout | undefined

  constructor(database: Database, feed: Feed, frameWriter: FrameWriter) {
    this.#database = database
    this.#feed = feed
    this.#frameWriter = frameWriter
  }

  get count(): number {
    return this.#open.size
  }

  /** `takeResponse` is called only once the stream is sure to open, so that a failure is an ordinary error. */
  open(takeResponse: () => ServerResponse, filters: StreamQuery, lastEventId: string | undefined): Promise<void> {
    return this.#feed.whenCurrent((live) => {
      const response = takeResponse()
      if (response.destroyed) return
      const from = lastEventId ? resumePoint(lastEventId, live) : live
      const stream = new EventStream(response, filters, from ?? live)
      this.#add(stream)
      response.on('close', () => this.#remove(stream))
      if (!from) stream.reset()
      this.#sendMissed(stream, from ?? live, live).catch(() => stream.cutOff())
    })
  }

  async receive(changes: readonly Change[]): Promise<void> {
    let hasSent = false
    try {
      for await (const frames of this.#frameWriter.of(changes)) {
        hasSent = true
        await this.#broadcast(frames)
      }
    } catch (error) {
      // The feed will offer all these changes again. Readers that got some of them resume instead, and see none twice.
      if (hasSent) this.close()
      throw error
    }
  }

  close(): void {
    for (const stream of this.#open) stream.close()
  }

  async #broadcast(frames: Frames): Promise<void> {
    let count = 0
    for (const stream of this.#open) {
      stream.sendLive(frames)
      if (++count % STREAMS_BETWEEN_YIELDS === 0) await new Promise(setImmediate)
    }
  }

  async #sendMissed(stream: EventStream, from: Cursor, live: Cursor): Promise<void> {
    for await (const changes of readChanges(this.#database.partitions, from, live))
      for await (const frames of this.#frameWriter.of(changes)) {
        await stream.sendMissed(frames)
        await new Promise(setImmediate)
      }
    stream.goLive()
  }

  #add(stream: EventStream): void {
    this.#open.add(stream)
    this.#feed.follow(this)
    this.#heartbeat ??= setInterval(() => {
      for (const each of this.#open) each.heartbeat()
    }, HEARTBEAT_MS)
  }

  #remove(stream: EventStream): void {
    this.#open.delete(stream)
    if (this.#open.size > 0) return
    this.#feed.leave(this)
    clearInterval(this.#heartbeat)
    this.#heartbeat = undefined
  }
}
