import type { Transaction } from '../store/transaction.ts'
import type { Job } from './job.ts'

/** What a job does once its lease is durable. It ends by finishing or postponing the job. */
export type Task = () => Promise<void>

/** Each queue has its own limits, so that one slow destination holds up no other. */
export interface Queue {
  /** Its jobs may be ordered under any of these. The first goes first. */
  readonly names: readonly string[]
  readonly concurrency: number
  /**
   * Runs in the transaction that leases the job, so that what it decides commits with the lease. It gives no task if
   * it has finished or postponed the job itself. If the task throws, the job returns when its lease runs out.
   */
  begin(transaction: Transaction, job: Job): Task | undefined
  /** How long a job must have been due, for a queue that other replicas should get to first. */
  readonly lagMs?: number
  /** For a queue that has a rate: how many jobs may begin now, when `wanted` are due and have room. */
  allowance?(wanted: number): Promise<number>
}

/** Queues that differ only in their subject. See `queueFor`. */
export interface QueueGroup {
  readonly name: string
  queueOf(subject: string): Queue
}
