import { HOUR, SECOND } from '../support/units.ts'
import type { Offset } from './contract.ts'
import type { Database } from './database.ts'

const LONGEST_LIFE_MS = HOUR
const SHORTEST_LIFE_MS = 10 * SECOND

/** Forgets old changes, which are of no use once their calls have gone. */
export class ChangeRetention {
  readonly #database: Database
  readonly #lifeMs: number
  /** Where each log stood, and when. After a clock that was ahead, the log's own times do not tell its age. */
  #noted: { readonly offsets: readonly Offset[]; readonly at: number } | undefined

  constructor(database: Database, retentionMs: number) {
    this.#database = database
    this.#lifeMs = Math.min(Math.max(retentionMs, SHORTEST_LIFE_MS), LONGEST_LIFE_MS)
  }

  async sweep(): Promise<boolean> {
    const { partitions } = this.#database
    const byClock = { time: this.#database.clock.earliest() - this.#lifeMs, count: 0 }
    await Promise.all(partitions.map((partition) => partition.forgetChanges(byClock)))
    const noted = this.#noted
    if (noted && performance.now() - noted.at < this.#lifeMs) return false
    await Promise.all(noted?.offsets.map((offset, n) => partitions[n]?.forgetChanges(offset)) ?? [])
    this.#noted = {
      offsets: await Promise.all(partitions.map((partition) => partition.lastChange())),
      at: performance.now(),
    }
    return false
  }
}
