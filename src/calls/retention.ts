import { readDue } from '../jobs/sweep.ts'
import { idleSince } from '../lifecycle/call.ts'
import type { Database } from '../store/database.ts'
import { idOf, timeOf } from '../store/ids.ts'
import { SECOND } from '../support/units.ts'
import type { Calls } from './calls.ts'
import { ERASED_SINCE, FINISHED_AND_IDLE_SINCE, OPEN_AND_IDLE_SINCE } from './indexes.ts'
import { CALL } from './kind.ts'
import { deleteCall } from './shared-ids.ts'
import { JUST_STARTED } from './states.ts'

/** Calls removed at once. Deliveries wait meanwhile, so it is few unless expired calls are piling up. */
const GENTLE_PASS = 16
const HURRIED_PASS = 256

/** Removes calls when their time is up. */
export class Retention {
  readonly #database: Database
  readonly #calls: Calls
  readonly #retentionMs: number
  #isBehind = false

  constructor(database: Database, calls: Calls, retentionMs: number) {
    this.#database = database
    this.#calls = calls
    this.#retentionMs = retentionMs
  }

  async removeExpired(): Promise<boolean> {
    const indexes = [FINISHED_AND_IDLE_SINCE, OPEN_AND_IDLE_SINCE, ERASED_SINCE, ...JUST_STARTED]
    const cutoff = this.#database.clock.earliest() - this.#retentionMs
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

  /** The call may have changed since the index was read. */
  #removeIfIdleBy(key: string, cutoff: number): Promise<void> {
    return this.#calls.update(key, (transaction) => {
      // An erased call's marker goes too.
      const call = transaction.guess(CALL, idOf(key))
      if (call && (idleSince(call) ?? Number.POSITIVE_INFINITY) <= cutoff) deleteCall(transaction, call)
    })
  }
}
