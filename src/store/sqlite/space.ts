import { randomBytes } from 'node:crypto'
import { appendFileSync, rmSync, statfsSync } from 'node:fs'
import { join } from 'node:path'
import { MIB } from '../../support/units.ts'
import type { Usage } from '../contract.ts'
import type { Connection } from './connection.ts'
import { PAGE_BYTES } from './connection.ts'
import { LOG_FILE, MAX_PAGES, sizeOfFile } from './directory.ts'
import type { Need } from './messages.ts'
import { NEEDS, OVERDRAWN_BUDGET } from './messages.ts'
import type { WriteAheadLog } from './write-ahead-log.ts'

/** How much more the database may hold. */
export interface Space {
  usage(): Usage
  /** Why a commit with so much text cannot be taken, after the earlier ones of its transaction, if it cannot. */
  refusalOf(need: Need, bytes: number, earlierBytes: number): string | undefined
  /** Called when a write has failed. Says whether to try it again. */
  makeRoom(): boolean
  /** Called after each transaction, and every second. */
  review(): void
}

const totalBytes = (sql: Connection): number => sql.number('PRAGMA page_count') * PAGE_BYTES
const reusableBytes = (sql: Connection): number => sql.number('PRAGMA freelist_count') * PAGE_BYTES

const SHARES_OF_BUDGET = {
  [NEEDS.room]: 1,
  [NEEDS.overdraft]: OVERDRAWN_BUDGET,
  [NEEDS.nothing]: Number.POSITIVE_INFINITY,
}

export function memorySpace(sql: Connection, limitBytes: number): Space {
  let usedBytes = 0
  return {
    usage: () => ({ usedBytes, limitBytes }),
    refusalOf: (need, _bytes, earlierBytes) =>
      usedBytes + earlierBytes < limitBytes * SHARES_OF_BUDGET[need] ? undefined : 'MEMORY_BUDGET is full',
    makeRoom: () => false,
    review() {
      usedBytes = totalBytes(sql) - reusableBytes(sql)
    },
  }
}

const LARGEST_RESERVE_BYTES = 64 * MIB
/** Below this the log is emptied after each transaction, while the database still has room for its pages. */
const LOW_DISK_BYTES = 2 * LARGEST_RESERVE_BYTES
/** For heads and index pages, which are not counted. */
const OVERHEAD_BYTES = 256 * 1024
const MEASURE_EVERY_MS = 500
const FULL_FILE_BYTES = MAX_PAGES * PAGE_BYTES - LARGEST_RESERVE_BYTES
const BOUNDLESS_BYTES = 2 ** 50
/** How much of the reserve a commit that enlarges the file must leave. */
const SHARES_OF_RESERVE = { [NEEDS.room]: 1, [NEEDS.overdraft]: 0.75, [NEEDS.nothing]: 0.5 }

interface Measurement {
  readonly at: number
  readonly total: number
  readonly reusable: number
  /** On the disk, with the reserve's file and without it. */
  readonly spare: number
  readonly free: number
  /** Enough to delete any record. */
  readonly reserve: number
}

/**
 * Deleting needs room in SQLite's log, so a full disk could never be emptied. The database therefore stops growing
 * while a reserve is left, and from then on uses only the pages that retention frees. A file holds that reserve until
 * it is needed, since another program may fill the disk too.
 */
export class DiskSpace implements Space {
  readonly #sql: Connection
  readonly #log: WriteAheadLog
  readonly #directory: string
  readonly #reserveFile: string
  #last: Measurement

  constructor(sql: Connection, log: WriteAheadLog, directory: string) {
    this.#log = log
    this.#sql = sql
    this.#directory = directory
    this.#reserveFile = join(directory, 'toolhook.reserve')
    this.#last = { ...this.#measure(), at: Number.NEGATIVE_INFINITY }
  }

  usage(): Usage {
    const { total, reusable, spare, reserve } = this.#last
    return { usedBytes: total - reusable, limitBytes: Math.min(total + Math.max(spare - reserve, 0), FULL_FILE_BYTES) }
  }

  refusalOf(need: Need, bytes: number, earlierBytes: number): string | undefined {
    if (need === NEEDS.nothing && bytes === 0) return undefined
    const { total, reusable, spare, reserve } = this.#last
    const logged = earlierBytes + bytes + OVERHEAD_BYTES
    const growth = Math.max(logged - reusable, 0)
    if (growth > 0 && need === NEEDS.room && total > FULL_FILE_BYTES) return 'the database has reached its largest size'
    const mustStay = growth > 0 ? reserve * SHARES_OF_RESERVE[need] : 0
    return spare - growth >= Math.max(logged, mustStay) ? undefined : 'the disk of DATA_DIR is full'
  }

  makeRoom(): boolean {
    const { spare, free } = this.#measure()
    if (free === spare || free >= LOW_DISK_BYTES) return false
    rmSync(this.#reserveFile)
    this.#emptyLog()
    return true
  }

  review(): void {
    this.#log.checkpointIfLong()
    const { at, total, free } = this.#last
    const mayHaveChanged =
      free < LOW_DISK_BYTES || performance.now() > at + MEASURE_EVERY_MS || totalBytes(this.#sql) > total + MIB
    if (!mayHaveChanged) return
    this.#last = this.#measure()
    if (this.#last.free < LOW_DISK_BYTES) this.#emptyLog()
    this.#fillReserve()
  }

  #emptyLog(): void {
    const logBytes = sizeOfFile(join(this.#directory, LOG_FILE)) ?? 0
    if (this.#last.free < logBytes + OVERHEAD_BYTES) rmSync(this.#reserveFile, { force: true })
    try {
      this.#log.empty()
    } finally {
      this.#last = this.#measure()
    }
  }

  #fillReserve(): void {
    const { spare, free, reserve } = this.#last
    if (spare - free >= reserve || spare < 2 * reserve) return
    // Some file systems give zeros no room.
    const noise = randomBytes(MIB)
    for (let held = spare - free; held < reserve; held += MIB) appendFileSync(this.#reserveFile, noise, { mode: 0o600 })
    this.#last = this.#measure()
  }

  #measure(): Measurement {
    const { bavail, blocks, bsize } = statfsSync(this.#directory)
    // A file system with no size, such as tmpfs with size=0, reports no blocks.
    const [size, free] = blocks > 0 ? [blocks * bsize, bavail * bsize] : [BOUNDLESS_BYTES, BOUNDLESS_BYTES]
    const total = totalBytes(this.#sql)
    return {
      at: performance.now(),
      total,
      reusable: reusableBytes(this.#sql),
      spare: free + (sizeOfFile(this.#reserveFile) ?? 0),
      free,
      reserve: Math.min(total + MIB, size / 4, LARGEST_RESERVE_BYTES),
    }
  }
}
