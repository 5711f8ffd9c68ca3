import type { ServerResponse } from 'node:http'
import { inPieces } from '../server/outbox.ts'
import { MIB } from '../support/units.ts'
import type { Backlog } from './backlog.ts'
import { type Cursor, formatCursor } from './change-reader.ts'
import { type Frames, resetFrame } from './frames.ts'
import type { StreamQuery } from './schemas.ts'

/** A reader that falls this far behind is cut off. It can resume from the store. */
const MAX_QUEUED_BYTES = 8 * MIB

/** One reader's connection. */
export class EventStream {
  readonly response: ServerResponse
  readonly filters: StreamQuery
  readonly #backlog: Backlog
  /** The place that the reader reaches with all that is written or, once it is live, queued. */
  #cursor: Cursor
  #liveCursor: Cursor | undefined
  /** Live frames wait here while the reader is slow, or is still getting those that it missed. */
  readonly #queue: Buffer[] = []
  #queuedBytes = 0
  /** Allowed on top of the limit, since one call can be larger than all of that. */
  #largestQueuedBytes = 0
  #isLive = false
  #isOpen = true
  /** Set while a write is under way, and ends the wait for it. */
  #endWrite: (() => void) | undefined

  constructor(response: ServerResponse, filters: StreamQuery, cursor: Cursor, backlog: Backlog) {
    this.response = response
    this.filters = filters
    this.#cursor = cursor
    this.#backlog = backlog
    response.on('close', () => this.#drop())
    response.writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    })
    this.heartbeat()
  }

  get isOpen(): boolean {
    return this.#isOpen
  }

  /** It carries the place that the stream has reached, so that even a quiet one can resume. Some clients keep an id only with data. */
  heartbeat(): void {
    if (this.#isOpen && !this.#endWrite)
      this.response.write(
        `: alive\nevent: heartbeat\nid: ${formatCursor(this.#cursor)}\ndata: {"type":"heartbeat"}\n\n`,
      )
  }

  reset(): void {
    this.response.write(resetFrame(this.#cursor))
  }

  /** Goes at the reader's pace. */
  async sendMissed(chunks: readonly Buffer[], cursor: Cursor): Promise<void> {
    await this.#write(chunks)
    this.#cursor = cursor
  }

  goLive(): void {
    this.#isLive = true
    this.#cursor = this.#liveCursor ?? this.#cursor
    void this.#sendQueued()
  }

  sendLive(frames: Frames): void {
    if (this.#isLive) this.#cursor = frames.cursor
    else this.#liveCursor = frames.cursor
    const bytes = frames.select(this.filters)
    if (bytes.length === 0 || !this.#isOpen) return
    this.#largestQueuedBytes = Math.max(Math.min(this.#largestQueuedBytes, this.#queuedBytes), bytes.length)
    if (this.#queuedBytes > MAX_QUEUED_BYTES + this.#largestQueuedBytes) return void this.cutOff()
    this.#backlog.add(bytes)
    this.#queuedBytes += bytes.length
    if (this.#queue.push(bytes) === 1 && this.#isLive) void this.#sendQueued()
  }

  holds(frames: Buffer): boolean {
    return this.#queue.includes(frames)
  }

  close(): void {
    if (this.#endWrite || this.response.writableNeedDrain) this.response.destroy()
    else this.response.end()
    this.#drop()
  }

  cutOff(): void {
    this.response.destroy()
    this.#drop()
  }

  async #sendQueued(): Promise<void> {
    while (this.#queue.length > 0) {
      await this.#write(this.#queue.slice(0, 1))
      this.#dequeue(1)
    }
  }

  async #write(chunks: readonly Buffer[]): Promise<void> {
    for (const piece of inPieces(chunks)) {
      if (!this.#isOpen) break
      await new Promise<void>((resolve) => {
        this.#endWrite = resolve
        this.response.write(piece, () => resolve())
      })
    }
    this.#endWrite = undefined
  }

  #dequeue(count: number): void {
    for (const bytes of this.#queue.splice(0, count)) {
      this.#queuedBytes -= bytes.length
      this.#backlog.remove(bytes)
    }
  }

  #drop(): void {
    this.#isOpen = false
    this.#dequeue(this.#queue.length)
    this.#endWrite?.()
  }
}
