import { type Calls, noSuchCall } from '../calls/calls.ts'
import { HELD_UNTIL, WAITING_TO_RUN_SINCE } from '../calls/indexes.ts'
import { CALL } from '../calls/kind.ts'
import { readDue } from '../jobs/sweep.ts'
import type { Worker } from '../jobs/worker.ts'
import { decided, expiredIfUndecided } from '../lifecycle/approval.ts'
import type { Call } from '../lifecycle/call.ts'
import type { Decision } from '../lifecycle/execution.ts'
import { givenUpIfTooOld } from '../lifecycle/run.ts'
import { forwardOrder } from '../results/outgoing.ts'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { ApiError } from '../support/errors.ts'

/** Changes executions from outside their runs: by a person's decision, or because their time is up. */
export class Executions {
  readonly #database: Database
  readonly #calls: Calls
  readonly #worker: Worker
  readonly #maxAgeMs: number

  constructor(database: Database, calls: Calls, worker: Worker, maxAgeMs: number) {
    this.#database = database
    this.#calls = calls
    this.#worker = worker
    this.#maxAgeMs = maxAgeMs
  }

  /** Saves the call, and if its execution has just given it a result, the job that forwards that. */
  save(transaction: Transaction, before: Call, after: Call): Call {
    const call = this.#calls.save(transaction, after)
    if (after.submission !== before.submission) this.#worker.schedule(transaction, forwardOrder(call))
    return call
  }

  /** The first decision stands. */
  async decide(key: string, decision: Omit<Decision, 'at'>): Promise<Call> {
    const outcome = await this.#calls.update(key, (transaction, call) => {
      if (!call) return noSuchCall()
      const next = decided(call, { ...decision, at: transaction.now })
      return next ? this.save(transaction, call, next) : new ApiError('not_decidable', whyNotDecidable(call))
    })
    if (outcome instanceof ApiError) throw outcome
    return outcome
  }

  /** Ends the runs that nobody has decided about in time, and those that have waited too long for their turn. */
  async sweep(): Promise<boolean> {
    const now = this.#database.clock.earliest()
    const pages = await Promise.all([
      readDue(this.#database, CALL, [HELD_UNTIL], now),
      readDue(this.#database, CALL, [WAITING_TO_RUN_SINCE], now - this.#maxAgeMs),
    ])
    const end = (key: string): Promise<unknown> =>
      this.#calls.update(
        key,
        (transaction, call) =>
          call && this.save(transaction, call, givenUpIfTooOld(expiredIfUndecided(call, now), this.#maxAgeMs, now)),
      )
    await Promise.all(pages.flatMap(({ found }) => found.map(({ value }) => end(value.key))))
    return pages.some(({ next }) => next !== null)
  }
}

function whyNotDecidable({ execution }: Call): string {
  if (!execution) return "toolhook does not run this call. The platform's own approvals are decided on the platform"
  const { decision, state } = execution
  if (decision) return `${decision.by} has ${decision.approved ? 'approved' : 'denied'} this call already`
  return state === 'held' || state === 'expired'
    ? 'the time to decide has passed'
    : `this call is not held: its run is ${state}`
}
