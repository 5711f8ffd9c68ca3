import { once } from 'node:events'
import type { ServerResponse } from 'node:http'
import { type Cursor, formatCursor } from './change-reader.ts'
import { type Frames, resetFrame } from './frames.ts'
import type { StreamQuery } from './schemas.ts'

/** A reader that falls this far behind is cut off. It can resume from the store. */
const MAX_BACKLOG_BYTES = 8 * 2 ** 20

/** One reader's connection. */
export class EventStream {
  readonly #response: ServerResponse
  readonly #filters: StreamQuery
  #cursor: Cursor
  readonly #closed = new AbortController()
  /** Live frames, held back while the reader is still getting those that it missed. */
  #held: { bytes: Buffer; cursor: Cursor }[] | undefined = []
  #heldBytes = 0
  /** Allowed on top of the backlog, since one call can be larger than all of that. */
  #largestUnsentBytes = 0

  constructor(response: ServerResponse, filters: StreamQuery, cursor: Cursor) {
    this.#response = response
    this.#filters = filters
    this.#cursor = cursor
    response.on('close', () => this.#closed.abort())
    response.writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    })
    this.heartbeat()
  }

  /** It carries the place that the stream has reached, so that even a quiet one can resume. Some clients keep an id only with data. */
  heartbeat(): void {
    this.#write(`: alive\nevent: heartbeat\nid: ${formatCursor(this.#cursor)}\ndata: {"type":"heartbeat"}\n\n`)
  }

  reset(): void {
    this.#write(resetFrame(this.#cursor))
  }

  /** Goes at the reader's limits, and throws once the reader has gone. */
  async sendMissed(frames: Frames): Promise<void> {
    this.#send(frames.select(this.#filters), frames.cursor)
    if (this.#response.writableNeedDrain) await once(this.#response, 'drain', { signal: this.#closed.signal })
    this.#closed.signal.throwIfAborted()
  }

  goLive(): void {
    for (const { bytes, cursor } of this.#held ?? []) this.#send(bytes, cursor)
    this.#held = undefined
  }

  sendLive(frames: Frames): void {
    const bytes = frames.select(this.#filters)
    if (!this.#held) this.#send(bytes, frames.cursor)
    else if (this.#heldBytes > MAX_BACKLOG_BYTES) this.cutOff()
    else if (bytes.length > 0) {
      this.#held.push({ bytes, cursor: frames.cursor })
      this.#heldBytes += bytes.length
    }
  }

  close(): void {
    if (this.#response.writableNeedDrain) this.cutOff()
    else this.#response.end()
  }

  cutOff(): void {
    this.#response.destroy()
  }

  #send(bytes: Buffer, cursor: Cursor): void {
    this.#cursor = cursor
    if (bytes.length > 0) this.#write(bytes)
  }

  #write(chunk: Buffer | string): void {
    const unsentBytes = this.#response.writableLength
    this.#largestUnsentBytes = Math.max(Math.min(this.#largestUnsentBytes, unsentBytes), chunk.length)
    if (unsentBytes > MAX_BACKLOG_BYTES + this.#largestUnsentBytes) this.cutOff()
    else if (!this.#response.writableEnded) this.#response.write(chunk)
  }
}
