import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { ApiError } from '../support/errors.ts'
import { holds, JOB, type Job } from './job.ts'

/**
 * A holder may act for this long after it last renewed. Another replica takes over once the lease is due, and it has
 * itself seen it stay unrenewed for as long. Each counts by `performance.now`, so no clock's jump lets both act.
 */
const LEASE_MS = 10_000
const FORGET_SUSPECTS_AFTER_MS = 60_000
export const RENEW_EVERY_MS = 5000
const RETRY_STORE_MS = 200

/** The jobs that this process is working on. */
export class Leases {
  readonly #database: Database
  /** By lease: its job as last renewed, and how many pieces of work keep it. */
  readonly #held = new Map<string | null, { job: Job; keepers: number }>()
  /** When each job's lease was taken or renewed. */
  readonly #takenAt = new WeakMap<Job, number>()
  /** When each lease of another holder was first seen to be due. */
  readonly #suspects = new Map<string, number>()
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
    this.#takenAt.set(leased, performance.now())
    return leased
  }

  isOurs({ lease }: Job): boolean {
    return lease !== null && this.#held.has(lease)
  }

  /** Whether nobody can have taken over a job that is being kept. It asks no store, so no pause can outdate it. */
  isInForce({ lease }: Job): boolean {
    const job = this.#held.get(lease)?.job
    // While a machine is suspended, only its time of day goes on.
    return job !== undefined && Date.now() < job.dueAt && performance.now() < (this.#takenAt.get(job) ?? 0) + LEASE_MS
  }

  /** For another holder's lease that is due. The first time that it is asked begins the wait. */
  hasLapsed({ id, lease, dueAt }: Job): boolean {
    const now = performance.now()
    return now >= this.#suspects.getOrInsert(`${id} ${lease} ${dueAt}`, now) + LEASE_MS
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
    const longAgo = performance.now() - FORGET_SUSPECTS_AFTER_MS
    for (const [suspect, seenAt] of this.#suspects) if (seenAt < longAgo) this.#suspects.delete(suspect)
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
