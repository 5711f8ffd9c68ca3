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
  /** By lease: its job as last renewed, and how many pieces of work keep it. */
  readonly #held = new Map<string | null, { job: Job; keepers: number }>()
  readonly #running = new Set<Promise<unknown>>()
  #giveUpAt = Number.POSITIVE_INFINITY

  constructor(database: Database) {
    this.#database = database
  }

  /** Taking a job again under the same `lease` is for a commit whose outcome is unknown, and interrupts nothing. */
  take(transaction: Transaction, job: Job, lease: string = randomUUID()): Job {
    const { now } = transaction
    const wasInterrupted = job.wasInterrupted || (job.lease !== null && job.lease !== lease)
    const leased = { ...job, lease, dueAt: now + LEASE_MS, setAt: now, wasInterrupted }
    transaction.put(JOB, job.id, leased)
    return leased
  }

  isOurs({ lease }: Job): boolean {
    return lease !== null && this.#held.has(lease)
  }

  /** Whether nobody can have taken over a job that is being kept. It asks no store, so no pause can outdate it. */
  isInForce({ lease }: Job): boolean {
    return Date.now() < (this.#held.get(lease)?.job.dueAt ?? 0)
  }

  /** Keeps the leases on `jobs`, and holds up a shutdown, until `work` is over. */
  async keep<Result>(jobs: readonly Job[], work: () => Promise<Result>): Promise<Result> {
    for (const job of jobs) this.#held.getOrInsertComputed(job.lease, () => ({ job, keepers: 0 })).keepers++
    const running = work()
    this.#running.add(running)
    try {
      return await running
    } finally {
      this.#running.delete(running)
      for (const { lease } of jobs) {
        const held = this.#held.get(lease)
        if (held && --held.keepers === 0) this.#held.delete(lease)
      }
    }
  }

  /** Repeats a step until the store takes it, so that work which is done is not done again after an outage. */
  async persist<Result>(step: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await step()
      } catch (error) {
        if (!(error instanceof ApiError) || performance.now() > this.#giveUpAt) throw error
        await sleep(RETRY_STORE_MS)
      }
    }
  }

  async renewAll(): Promise<void> {
    const renew = (job: Job): Promise<Job> =>
      this.#database.transactEvenWhenFull(job.id, (transaction) =>
        holds(transaction, job) ? this.take(transaction, job, job.lease as string) : job,
      )
    await Promise.all(
      Array.from(this.#held.values(), async (held) => {
        held.job = await renew(held.job)
      }),
    )
  }

  /** Waits for all work. From now on, a store that is down gets only a little more time. */
  async drain(): Promise<void> {
    this.#giveUpAt = Math.min(this.#giveUpAt, performance.now() + RENEW_EVERY_MS)
    while (this.#running.size > 0) await Promise.allSettled(this.#running)
  }
}
