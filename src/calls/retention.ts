import { readDue } from '../jobs/sweep.ts'
import { idleSince } from '../lifecycle/call.ts'
import type { Database } from '../store/database.ts'
import { timeOf } from '../store/ids.ts'
import { HOUR, SECOND } from '../support/units.ts'
import type { Calls } from './calls.ts'
import { FINISHED_AND_IDLE_SINCE, OPEN_AND_IDLE_SINCE } from './indexes.ts'
import { CALL } from './kind.ts'
import { JUST_STARTED } from './states.ts'

const LONGEST_CHANGE_LIFE_MS = HOUR
const SHORTEST_CHANGE_LIFE_MS = 10 * SECOND
/** Eviction frees this share of the budget at a time, so that writers seldom wait for it. */
const EVICTED_SHARE = 0.01
/** Calls removed at once. Deliveries wait meanwhile, so it is few unless expired calls are piling up. */
const GENTLE_PASS = 16
const HURRIED_PASS = 256

/** Removes calls when their time is up, or earlier when the store needs their space. */
export class Retention {
  readonly #database: Database
  readonly #calls: Calls
  readonly #retentionMs: number
  evictedCount = 0
  #isBehind = false

  constructor(database: Database, calls: Calls, retentionMs: number) {
    this.#database = database
    this.#calls = calls
    this.#retentionMs = retentionMs
  }

  async removeExpired(): Promise<boolean> {
    const indexes = [FINISHED_AND_IDLE_SINCE, OPEN_AND_IDLE_SINCE, ...JUST_STARTED]
    const cutoff = Date.now() - this.#retentionMs
    const { found, next } = await readDue(
      this.#database,
      CALL,
      indexes,
      cutoff,
      this.#isBehind ? HURRIED_PASS : GENTLE_PASS,
    )
    this.#isBehind = next !== null && timeOf(next) < cutoff - SECOND
    await Promise.all(found.map(({ value }) => this.#removeIfIdleBy(value.key, cutoff)))
    return next !== null
  }

  /** Changes are of no use once their calls have gone. */
  async forgetOldChanges(): Promise<boolean> {
    const life = Math.min(Math.max(this.#retentionMs, SHORTEST_CHANGE_LIFE_MS), LONGEST_CHANGE_LIFE_MS)
    await Promise.all(this.#database.partitions.map((partition) => partition.forgetChanges(Date.now() - life)))
    return false
  }

  async evictOldestFinished(): Promise<void> {
    const { store } = this.#database
    while (store.isCrowded()) {
      const { found } = await readDue(this.#database, CALL, [FINISHED_AND_IDLE_SINCE], Number.POSITIVE_INFINITY)
      if (found.length === 0) return
      let wanted = store.usage().limitBytes * EVICTED_SHARE
      const removals: Promise<boolean>[] = []
      for (const { value, bytes } of found) {
        removals.push(this.#removeIfIdleBy(value.key, Number.POSITIVE_INFINITY))
        wanted -= bytes
        if (wanted <= 0) break
      }
      const removed = await Promise.all(removals)
      this.evictedCount += removed.filter(Boolean).length
    }
  }

  /** The call may have changed since the index was read. */
  #removeIfIdleBy(key: string, cutoff: number): Promise<boolean> {
    return this.#calls.update(key, (transaction, call) => {
      const idle = call && idleSince(call)
      if (!call || idle === undefined || idle > cutoff) return false
      this.#calls.remove(transaction, call)
      return true
    })
  }
}
