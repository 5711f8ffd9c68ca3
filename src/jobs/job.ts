import type { Index } from '../store/contract.ts'
import { entry } from '../store/contract.ts'
import { label, positionAt } from '../store/ids.ts'
import type { Kind } from '../store/kind.ts'
import { jsonKind } from '../store/kind.ts'
import type { Transaction } from '../store/transaction.ts'
import { MIB } from '../support/units.ts'

export interface JobOrder {
  /** It shares the shard of the record whose change orders it, so that both commit together. */
  readonly id: string
  readonly queue: string
  readonly payload: string
  /** About how much text it will load, so that the worker can budget for it first. */
  readonly size: number
  /** When to drop it, should no replica serve its queue any more. */
  readonly expiresAt: number | null
}

export interface Job extends JobOrder {
  readonly createdAt: number
  /** While it is leased, this is when the lease ends. */
  readonly dueAt: number
  /** What the clock said when `dueAt` was set. */
  readonly setAt: number
  readonly lease: string | null
  readonly failures: number
  /** Whether its last lease ran out, so that its work may have been done in part. */
  readonly wasInterrupted: boolean
}

export const EXPIRING_JOBS: Index = { name: 'expiring', value: 'jobs' }
/** The tallies of queues that have a subject, by which the worker finds those. */
export const QUEUES_IN_USE = 'queues'

/** Format 1 stored neither. */
const UNKNOWN = { size: 4 * MIB, setAt: 0 }

/** One of many queues that are served alike, such as that of one tool. */
export function queueFor(group: string, subject: string): string {
  return `${group}:${subject}`
}

export function partsOfQueue(queue: string): [group: string, subject: string | undefined] {
  const colon = queue.indexOf(':')
  return colon === -1 ? [queue, undefined] : [queue.slice(0, colon), queue.slice(colon + 1)]
}

/** The name of a queue with a subject holds a user's text. */
export function dueIndex(queue: string): Index {
  return { name: 'due', value: queue.includes(':') ? label(queue.replace(':', '-')) : queue }
}

export const JOB: Kind<Job> = {
  ...jsonKind<Job>('j', 'jobs'),
  servesOthers: true,
  decode: (_id, { head }) => ({ ...UNKNOWN, ...JSON.parse(head) }),
  indexRows({ id, queue, dueAt, expiresAt }) {
    const entries = [entry(dueIndex(queue), positionAt(dueAt) + id)]
    if (expiresAt !== null) entries.push(entry(EXPIRING_JOBS, positionAt(expiresAt) + id))
    return { entries, tallies: queue.includes(':') ? [{ group: QUEUES_IN_USE, name: JSON.stringify(queue) }] : [] }
  },
}

export function newJob({ id, queue, payload, size, expiresAt }: JobOrder, now: number, dueAt = now): Job {
  return {
    id,
    queue,
    payload,
    size,
    expiresAt,
    createdAt: now,
    dueAt,
    setAt: now,
    lease: null,
    failures: 0,
    wasInterrupted: false,
  }
}

export function holds(transaction: Transaction, job: Job): boolean {
  return transaction.guess(JOB, job.id)?.lease === job.lease
}

export function finish(transaction: Transaction, job: Job): void {
  if (holds(transaction, job)) transaction.delete(JOB, job.id)
}

export function postpone(transaction: Transaction, job: Job, dueAt: number): void {
  if (!holds(transaction, job)) return
  transaction.put(JOB, job.id, {
    ...job,
    dueAt,
    setAt: transaction.now,
    lease: null,
    failures: job.failures + 1,
    wasInterrupted: false,
  })
}
