import { unavailable } from '../../store/contract.ts'
import type { Database } from '../../store/database.ts'
import { globalId, isIdOf } from '../../store/ids.ts'
import type { Page } from '../../store/paging.ts'
import { eachPage, readPage } from '../../store/paging.ts'
import type { Transaction } from '../../store/transaction.ts'
import type { Delivery, Reading } from '../delivery.ts'
import type { HeaderFilter } from '../headers.ts'
import type { Recording } from '../recorder.ts'
import { nameOf } from './kept-delivery.ts'
import type { Quarantined } from './records.ts'
import {
  addToQuarantine,
  bytesFor,
  bytesIn,
  QUARANTINE_INDEX,
  QUARANTINE_SIZE,
  QUARANTINE_SIZE_ID,
  QUARANTINED,
  quarantineLockFor,
  removeFromQuarantine,
} from './records.ts'

const REPLAY_PAGE_SIZE = 100

/** A delivery that is in no call, and why. */
export interface Leftover extends Pick<Quarantined, 'reason' | 'callKey'> {
  readonly delivery: Delivery
}

/** `recording` is what became of it, if it is an event. */
export function leftoverOf(reading: Reading, recording: Recording | undefined): Leftover | undefined {
  const { delivery } = reading
  if (reading.kind === 'unreadable') return { delivery, reason: reading.reason, callKey: null }
  if (reading.kind === 'ignored')
    return {
      delivery,
      reason: `${JSON.stringify(reading.name)} is now ignored; discard it if that is right`,
      callKey: null,
    }
  return recording?.excess ? { delivery, reason: recording.excess, callKey: recording.callKey } : undefined
}

/** Authentic deliveries that could not be recorded. They stay until a replay records them, or they are discarded. */
export class Quarantine {
  readonly #database: Database
  readonly #keepHeaders: HeaderFilter
  readonly maxBytes: number

  constructor(database: Database, keepHeaders: HeaderFilter, maxBytes: number) {
    this.#database = database
    this.#keepHeaders = keepHeaders
    this.maxBytes = maxBytes
  }

  /** When it is full, the sender is told to try again, so nothing is dropped. */
  async keep(leftovers: readonly Leftover[]): Promise<void> {
    if (await this.keepIfRoom(leftovers)) return
    throw unavailable(`quarantine is full (QUARANTINE_MAX_BYTES), and this belongs there: ${leftovers[0]?.reason}`)
  }

  /** Keeps all or none, and a sender's retry only once. */
  async keepIfRoom(leftovers: readonly Leftover[]): Promise<boolean> {
    if (leftovers.length === 0) return true
    const byId = new Map<string, Quarantined>()
    for (const { delivery, reason, callKey } of leftovers) {
      const kept = { ...delivery, headers: this.#keepHeaders(delivery.headers), reason, callKey }
      const id = globalId(QUARANTINED, nameOf(kept))
      byId.getOrInsert(id, { ...kept, id })
    }
    return this.#database.transact(QUARANTINE_SIZE_ID, (transaction) => {
      const added = [...byId.values()].filter(({ id }) => !transaction.guess(QUARANTINED, id))
      const needed = added.reduce((sum, delivery) => sum + bytesFor(delivery), 0)
      if (needed > 0 && bytesIn(transaction) + needed > this.maxBytes) return false
      for (const delivery of added) addToQuarantine(transaction, delivery)
      return true
    })
  }

  /** `id` may be anything that a user typed. */
  async find(id: string): Promise<Quarantined | undefined> {
    return isIdOf(QUARANTINED, id) ? this.#database.get(QUARANTINED, id) : undefined
  }

  async discard(id: string): Promise<boolean> {
    return (await this.find(id)) !== undefined && (await this.settle([[id, undefined]])).length > 0
  }

  /** Removes those that have no leftover, and gives their ids. The others get the reason that holds now. */
  async settle(fates: readonly (readonly [id: string, leftover: Leftover | undefined])[]): Promise<string[]> {
    const settleIn = (transaction: Transaction, group: typeof fates): string[] =>
      group.flatMap(([id, leftover]) => {
        const kept = transaction.guess(QUARANTINED, id)
        if (!kept) return []
        if (!leftover) removeFromQuarantine(transaction, kept)
        else if (leftover.reason !== kept.reason)
          transaction.put(QUARANTINED, id, { ...kept, reason: leftover.reason, callKey: leftover.callKey })
        return leftover ? [] : [id]
      })
    const removed = Array.from(
      Map.groupBy(fates, ([id]) => quarantineLockFor(id)),
      ([lock, group]) => this.#database.transactEvenWhenFull(lock, (transaction) => settleIn(transaction, group)),
    )
    return (await Promise.all(removed)).flat()
  }

  newestFirst(limit: number, cursor?: string): Promise<Page<Quarantined>> {
    return readPage(this.#database, QUARANTINED, {
      indexes: [QUARANTINE_INDEX],
      descending: true,
      after: cursor,
      limit,
    })
  }

  oldestFirst(): AsyncIterable<Page<Quarantined>> {
    return eachPage(this.#database, QUARANTINED, { indexes: [QUARANTINE_INDEX], limit: REPLAY_PAGE_SIZE })
  }

  async count(): Promise<number> {
    const [count = 0] = await this.#database.sizes([QUARANTINE_INDEX])
    return count
  }

  async bytes(): Promise<number> {
    return (await this.#database.get(QUARANTINE_SIZE, QUARANTINE_SIZE_ID)) ?? 0
  }
}
