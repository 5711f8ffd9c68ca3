import { rmSync, statfsSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { MIB } from '../../support/units.ts'
import type { Usage } from '../contract.ts'
import type { Connection } from './connection.ts'
import type { Need } from './messages.ts'
import { NEEDS } from './messages.ts'

const PAGE_BYTES = 4096

/** How much more the database may hold. */
export interface Space {
  usage(): Usage
  /** Why a commit of this size cannot be taken now, if it cannot. */
  refusalOf(need: Need, bytes: number): string | undefined
  /** Called when a write has failed. Says whether to try it again. */
  makeRoom(): boolean
  /** Called after each transaction. */
  review(): void
}

const freeBytes = (sql: Connection): number => sql.number('PRAGMA freelist_count') * PAGE_BYTES
const usedBytes = (sql: Connection): number => sql.number('PRAGMA page_count') * PAGE_BYTES - freeBytes(sql)

/** Calls that exist may grow past the budget by this share, since open work has to end before it can go. */
const OVERDRAFT_SHARE = 0.1

export function memorySpace(sql: Connection, limitBytes: number): Space {
  let used = usedBytes(sql)
  return {
    usage: () => ({ usedBytes: used, limitBytes }),
    refusalOf: (need) =>
      used < limitBytes * (need === NEEDS.overdraft ? 1 + OVERDRAFT_SHARE : 1) ? undefined : 'MEMORY_BUDGET is full',
    makeRoom: () => false,
    review() {
      used = usedBytes(sql)
    },
  }
}

const LOW_DISK_BYTES = 2048 * MIB
const LARGEST_RESERVE_BYTES = 128 * MIB
const SMALL_WRITE_BYTES = 256 * 1024
const REVIEW_EVERY_MS = 1000

/**
 * Deleting needs room in SQLite's log, so a full disk could never be emptied. Once space runs low, a file holds some
 * in reserve. When the disk is full that file goes, and new calls get only the pages that retention frees.
 */
export class DiskSpace implements Space {
  readonly #sql: Connection
  readonly #directory: string
  readonly #reserve: string
  #isFull = false
  #reviewAt = 0

  constructor(sql: Connection, directory: string) {
    this.#sql = sql
    this.#directory = directory
    this.#reserve = join(directory, 'toolhook.reserve')
    this.review()
  }

  usage(): Usage {
    const used = usedBytes(this.#sql)
    return { usedBytes: used, limitBytes: used + freeBytes(this.#sql) + (this.#isFull ? 0 : this.#disk().free) }
  }

  refusalOf(need: Need, bytes: number): string | undefined {
    if (!this.#isFull) return undefined
    const hasRoom = freeBytes(this.#sql) >= bytes + SMALL_WRITE_BYTES * (need === NEEDS.room ? 2 : 1)
    return hasRoom ? undefined : 'the disk of DATA_DIR is full'
  }

  makeRoom(): boolean {
    const { free, reserve } = this.#disk()
    if (this.#isFull || free > reserve) return false
    this.#isFull = true
    rmSync(this.#reserve, { force: true })
    emptyLog(this.#sql)
    return true
  }

  review(): void {
    if (this.#isFull) emptyLog(this.#sql)
    if (performance.now() < this.#reviewAt) return
    this.#reviewAt = performance.now() + REVIEW_EVERY_MS
    const { free, reserve } = this.#disk()
    if (free > LOW_DISK_BYTES + reserve) rmSync(this.#reserve, { force: true })
    const isReserved = statSync(this.#reserve, { throwIfNoEntry: false }) !== undefined
    this.#isFull = !isReserved && free < 2 * reserve
    if (!isReserved && !this.#isFull && free < LOW_DISK_BYTES)
      writeFileSync(this.#reserve, Buffer.alloc(reserve), { mode: 0o600 })
  }

  #disk(): { free: number; reserve: number } {
    const { bavail, blocks, bsize } = statfsSync(this.#directory)
    return { free: bavail * bsize, reserve: Math.min(LARGEST_RESERVE_BYTES, Math.floor((blocks * bsize) / 4)) }
  }
}

/** Moves the log into the database, and cuts it to nothing. Old versions of pages go with it. */
export function emptyLog(sql: Connection): void {
  sql.row('PRAGMA wal_checkpoint(TRUNCATE)')
}
