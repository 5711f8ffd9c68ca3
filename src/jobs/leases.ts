import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { ApiError } from '../support/errors.ts'
import { holds, JOB, type Job } from './job.ts'

const LEASE_MS = 20_000
export const RENEW_EVERY_MS = 5000
const RETRY_STORE_MS = 200

/** The jobs that this process is working on. */
export class Leases {
  readonly #database: Database
  readonly #held = new Set<Job>()
  readonly #running = new Set<Promise<unknown>>()
  #giveUpAt = Number.POSITIVE_INFINITY

  constructor(database: Database) {
    this.#database = database
  }

  take(transaction: Transaction, job: Job): Job {
    const wasInterrupted = job.wasInterrupted || job.lease !== null
    const leased = { ...job, lease: randomUUID(), dueAt: transaction.now + LEASE_MS, wasInterrupted }
    transaction.put(JOB, job.id, leased)
    return leased
  }

  isOurs({ lease }: Job): boolean {
    return lease !== null && [...this.#held].some((job) => job.lease === lease)
  }

  /** Keeps the leases on `jobs`, and holds up a shutdown, until `work` is over. */
  async keep<Result>(jobs: readonly Job[], work: () => Promise<Result>): Promise<Result> {
    for (const job of jobs) this.#held.add(job)
    const running = work()
    this.#running.add(running)
    try {
      return await running
    } finally {
      this.#running.delete(running)
      for (const job of jobs) this.#held.delete(job)
    }
  }

  /** Repeats a step until the store takes it, so that work which is done is not done again after an outage. */
  async persist<Result>(step: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await step()
      } catch (error) {
        if (!(error instanceof ApiError) || Date.now() > this.#giveUpAt) throw error
        await sleep(RETRY_STORE_MS)
      }
    }
  }

  async renewAll(): Promise<void> {
    const renew = (job: Job): Promise<void> =>
      this.#database.transactEvenWhenFull(job.id, (transaction) => {
        if (holds(transaction, job)) transaction.put(JOB, job.id, { ...job, dueAt: transaction.now + LEASE_MS })
      })
    await Promise.all([...this.#held].map(renew))
  }

  /** Waits for all work. From now on, a store that is down gets only a little more time. */
  async drain(): Promise<void> {
    this.#giveUpAt = Math.min(this.#giveUpAt, Date.now() + RENEW_EVERY_MS)
    while (this.#running.size > 0) await Promise.allSettled(this.#running)
  }
}
