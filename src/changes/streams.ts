import type { ServerResponse } from 'node:http'
import { memoryLimit } from '../config/memory-limit.ts'
import type { Outbox } from '../server/outbox.ts'
import { isBefore, type Offset } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { Backlog } from './backlog.ts'
import { type Change, type Cursor, parseCursor, readChanges } from './change-reader.ts'
import { EventStream } from './event-stream.ts'
import type { Feed, Follower } from './feed.ts'
import type { Frames, FrameWriter } from './frames.ts'
import type { StreamQuery } from './schemas.ts'

const HEARTBEAT_MS = 15_000
const STREAMS_BETWEEN_YIELDS = 50
const BACKLOG_SHARE_OF_MEMORY = 1 / 8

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
  readonly #backlog = new Backlog(memoryLimit() * BACKLOG_SHARE_OF_MEMORY)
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
  open(
    takeResponse: () => ServerResponse,
    outbox: Outbox,
    filters: StreamQuery,
    lastEventId: string | undefined,
  ): Promise<void> {
    return this.#feed.whenCurrent((live) => {
      const response = takeResponse()
      if (response.destroyed) return
      const from = lastEventId ? resumePoint(lastEventId, live) : live
      const stream = new EventStream(response, filters, from ?? live, this.#backlog)
      this.#add(stream)
      response.on('close', () => this.#remove(stream))
      if (!from) stream.reset()
      this.#sendMissed(stream, outbox, from ?? live, live).catch(() => stream.cutOff())
    })
  }

  async receive(changes: readonly Change[]): Promise<void> {
    let sent = 0
    try {
      while (sent < changes.length) {
        const frames = await this.#frameWriter.ofFirst(changes.slice(sent))
        sent += frames.count
        await this.#broadcast(frames)
      }
    } catch (error) {
      // The feed will offer all these changes again. Readers that got some of them resume instead, and see none twice.
      if (sent > 0) this.close()
      throw error
    }
  }

  close(): void {
    for (const stream of this.#open) stream.close()
  }

  async #broadcast(frames: Frames): Promise<void> {
    for (let oldest = this.#backlog.excess; oldest; oldest = this.#backlog.excess)
      for (const stream of this.#open) if (stream.holds(oldest)) stream.cutOff()
    let count = 0
    for (const stream of this.#open) {
      stream.sendLive(frames)
      if (++count % STREAMS_BETWEEN_YIELDS === 0) await new Promise(setImmediate)
    }
  }

  /** Each step reads its changes anew, so that a stream holds nothing but its parcel while it waits for its reader. */
  async #sendMissed(stream: EventStream, outbox: Outbox, from: Cursor, live: Cursor): Promise<void> {
    for (let cursor = from; stream.isOpen && cursor.some((offset, n) => isBefore(offset, live[n] as Offset)); ) {
      const start = cursor
      using parcel = await outbox.pack(stream.response, async () => {
        const { value: changes } = await readChanges(this.#database.partitions, start, live).next()
        const frames = await this.#frameWriter.ofFirst(changes as Change[])
        cursor = frames.cursor
        return [frames.select(stream.filters)]
      })
      await stream.sendMissed(parcel.chunks, cursor)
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
