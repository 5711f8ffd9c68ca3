// `secure_delete` zeroes a row where it lies. But when SQLite rebalances pages, it leaves copies of the rows that it
// moved in their unused middle, where a few of every hundred deleted texts would stay. No SQL reaches that space, so
// each checkpoint zeroes it in the file. See https://sqlite.org/fileformat2.html for both layouts.
import { closeSync, openSync, readSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import type { Span } from '../../support/json/scan.ts'
import { type Connection, PAGE_BYTES } from './connection.ts'
import { DATABASE_FILE, LOG_FILE } from './directory.ts'

const CHECKPOINT_AT_FRAMES = 4000
const LOG_HEADER_BYTES = 32
const FRAME_HEADER_BYTES = 24
const FRAME_BYTES = FRAME_HEADER_BYTES + PAGE_BYTES
const FRAMES_IN_ONE_READ = 64
const ZEROS = Buffer.alloc(PAGE_BYTES)

/** By a b-tree page's first byte. Any other page begins with a page number, whose first byte MAX_PAGES keeps below 2. */
const PAGE_HEADER_BYTES = new Map([
  [2, 12],
  [5, 12],
  [10, 8],
  [13, 8],
])

/** The space between a b-tree page's pointers and its rows, if anything is left in it. */
function leftoversIn(page: Buffer): Span | undefined {
  const headerBytes = PAGE_HEADER_BYTES.get(page.readUInt8(0))
  if (!headerBytes) return undefined
  const [start, end] = [headerBytes + 2 * page.readUInt16BE(3), page.readUInt16BE(5)]
  return start < end && end <= PAGE_BYTES && ZEROS.compare(page, start, end, start, end) !== 0
    ? [start, end]
    : undefined
}

/** Moves SQLite's log into the database. Dispose of it after the connection, as closing its file ends SQLite's lock. */
export class WriteAheadLog implements Disposable {
  readonly #sql: Connection
  readonly #logPath: string
  readonly #file: number
  readonly #frames = Buffer.allocUnsafe(FRAMES_IN_ONE_READ * FRAME_BYTES)

  constructor(sql: Connection, directory: string) {
    this.#sql = sql
    this.#logPath = join(directory, LOG_FILE)
    this.#file = openSync(join(directory, DATABASE_FILE), 'r+')
  }

  /** Called after each transaction. The log's file is kept, since writing over it is quicker than growing it. */
  checkpointIfLong(): void {
    const [frames, moved] = this.#length()
    if (frames - moved >= CHECKPOINT_AT_FRAMES) this.#checkpoint(frames)
  }

  /** Afterwards, no file has anything of what was deleted or overwritten. */
  empty(): void {
    const [frames, moved] = this.#length()
    if (frames > moved) this.#checkpoint(frames)
    this.#sql.row('PRAGMA wal_checkpoint(TRUNCATE)')
    // A page that is still cached would bring its leftovers back.
    if (frames > 0) this.#sql.exec('PRAGMA shrink_memory')
  }

  [Symbol.dispose](): void {
    closeSync(this.#file)
  }

  #length(): [frames: number, moved: number] {
    const [, frames = 0, moved = 0] = this.#sql.row<number[]>('PRAGMA wal_checkpoint(NOOP)') ?? []
    return [frames, moved]
  }

  #checkpoint(frames: number): void {
    const leftovers = this.#leftoversByPage(frames)
    const [, , moved] = this.#sql.row<number[]>('PRAGMA wal_checkpoint(FULL)') ?? []
    // The offsets are those of the log's pages, so they hold for the file only if it now has every one of them.
    if (moved !== frames) return
    const pageCount = this.#sql.number('PRAGMA page_count')
    for (const [page, [start, end]] of leftovers)
      if (page <= pageCount) writeSync(this.#file, ZEROS, 0, end - start, (page - 1) * PAGE_BYTES + start)
  }

  /** Of each page's last version. */
  #leftoversByPage(frames: number): Map<number, Span> {
    const leftovers = new Map<number, Span>()
    const log = openSync(this.#logPath, 'r')
    using _closing = { [Symbol.dispose]: () => closeSync(log) }
    for (let first = 0; first < frames; first += FRAMES_IN_ONE_READ) {
      const length = Math.min(frames - first, FRAMES_IN_ONE_READ) * FRAME_BYTES
      if (readSync(log, this.#frames, 0, length, LOG_HEADER_BYTES + first * FRAME_BYTES) < length)
        throw new Error(`${this.#logPath} is cut short`)
      for (let at = 0; at < length; at += FRAME_BYTES) {
        const span = leftoversIn(this.#frames.subarray(at + FRAME_HEADER_BYTES, at + FRAME_BYTES))
        if (span) leftovers.set(this.#frames.readUInt32BE(at), span)
        else leftovers.delete(this.#frames.readUInt32BE(at))
      }
    }
    return leftovers
  }
}
