import { readDue } from '../jobs/sweep.ts'
import { type Call, dismissed, isOverdue } from '../lifecycle/call.ts'
import type { Database } from '../store/database.ts'
import { ApiError } from '../support/errors.ts'
import type { Calls } from './calls.ts'
import { NOT_YET_PAST_DEADLINE, NOT_YET_STALLED } from './indexes.ts'
import { CALL } from './kind.ts'
import { JUST_STARTED } from './states.ts'

/** Marks calls as they become overdue. That is toolhook's own observation, so their status stays as it is. */
export class Deadlines {
  readonly #database: Database
  readonly #calls: Calls
  readonly #stallAfter: number

  constructor(database: Database, calls: Calls, stallAfter: number) {
    this.#database = database
    this.#calls = calls
    this.#stallAfter = stallAfter
  }

  isOverdue(call: Call, now: number): boolean {
    return isOverdue(call, now, this.#stallAfter)
  }

  /** Some of the calls that are overdue, but that no sweep has marked yet. */
  async unmarked(): Promise<{ calls: Call[]; hasMore: boolean }> {
    const now = Date.now()
    const pages = await Promise.all([
      readDue(this.#database, CALL, [NOT_YET_PAST_DEADLINE], now),
      readDue(this.#database, CALL, [...JUST_STARTED, NOT_YET_STALLED], now - this.#stallAfter),
    ])
    const calls = pages.flatMap(({ found }) => found.map(({ value }) => value))
    return { calls, hasMore: pages.some(({ next }) => next !== null) }
  }

  async dismiss(key: string): Promise<Call> {
    const saved = await this.#calls.update(key, (transaction, call) => {
      const next = call && dismissed(call, transaction.now, this.#stallAfter)
      return next && this.#calls.save(transaction, next)
    })
    if (saved) return saved
    throw new ApiError('not_dismissable', 'only an overdue call that is not held for a decision can be dismissed')
  }

  async markOverdue(): Promise<boolean> {
    const { calls, hasMore } = await this.unmarked()
    await Promise.all(
      calls.map(({ key }) =>
        this.#calls.update(key, (transaction, call) => {
          if (call && !call.wasOverdue && this.isOverdue(call, transaction.now))
            this.#calls.save(transaction, { ...call, wasOverdue: true })
        }),
      ),
    )
    return hasMore
  }
}
