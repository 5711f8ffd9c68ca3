import { type Entry, entry, type Index } from '../store/contract.ts'
import { positionAt } from '../store/ids.ts'
import { jsonKind, type Kind } from '../store/kind.ts'
import type { Transaction } from '../store/transaction.ts'

export interface JobOrder {
  /** It shares the shard of the record whose change orders it, so that both commit together. */
  readonly id: string
  readonly queue: string
  readonly payload: string
  /** When to drop it, should no replica serve its queue any more. */
  readonly expiresAt: number | null
}

export interface Job extends JobOrder {
  readonly createdAt: number
  /** While it is leased, this is when the lease ends. */
  readonly dueAt: number
  readonly lease: string | null
  readonly failures: number
  /** Whether a lease on it ran out, so that its work may have been done in part. */
  readonly wasInterrupted: boolean
}

export const EXPIRING_JOBS: Index = { name: 'expiring', value: 'jobs' }

export function dueIndex(queue: string): Index {
  return { name: 'due', value: queue }
}

function entriesOf({ id, queue, dueAt, expiresAt }: Job): Entry[] {
  const entries = [entry(dueIndex(queue), positionAt(dueAt) + id)]
  if (expiresAt !== null) entries.push(entry(EXPIRING_JOBS, positionAt(expiresAt) + id))
  return entries
}

export const JOB: Kind<Job> = { ...jsonKind('j', entriesOf), servesOthers: true }

export function holds(transaction: Transaction, job: Job): boolean {
  return transaction.guess(JOB, job.id)?.lease === job.lease
}

export function finish(transaction: Transaction, job: Job): void {
  if (holds(transaction, job)) transaction.delete(JOB, job.id)
}

export function postpone(transaction: Transaction, job: Job, dueAt: number): void {
  if (holds(transaction, job)) transaction.put(JOB, job.id, { ...job, dueAt, lease: null, failures: job.failures + 1 })
}
