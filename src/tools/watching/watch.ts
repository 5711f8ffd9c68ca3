import { conversationIdOf } from '../../calls/conversations.ts'
import { JOB } from '../../jobs/job.ts'
import type { Sightings } from '../../lifecycle/sightings.ts'
import { NO_SIGHTINGS } from '../../lifecycle/sightings.ts'
import type { Reasons } from '../../lifecycle/watch.ts'
import { NO_REASONS } from '../../lifecycle/watch.ts'
import type { Index } from '../../store/contract.ts'
import { entry } from '../../store/contract.ts'
import { idBeside, positionAt } from '../../store/ids.ts'
import type { Kind } from '../../store/kind.ts'
import { jsonKind } from '../../store/kind.ts'
import type { Transaction } from '../../store/transaction.ts'

/** One for each conversation. It outlasts its job, since the next watch needs its run and its sightings. */
export interface Watch {
  readonly id: string
  readonly conversationKey: string
  /** That of the last message. */
  readonly runId: string | null
  readonly reasons: Reasons
  readonly sightings: Sightings
  /** See `listedApprovalsDueAt`. */
  readonly listedApprovalsDueAt: number | null
  /** When the platform last gave a listing, or said that it has none. */
  readonly answeredAt: number | null
  readonly changedAt: number
}

/** The first goes first. */
export const WATCH_QUEUES = ['watch', 'recover'] as const
export const WATCHES_BY_AGE: Index = { name: 'watches', value: 'changed-at' }

export const WATCH: Kind<Watch> = {
  ...jsonKind<Watch>('w', 'watches', ({ id, changedAt }) => [entry(WATCHES_BY_AGE, positionAt(changedAt) + id)]),
  servesOthers: true,
}

/** It shares the shard of the conversation's calls. */
export function watchIdOf(conversationKey: string): string {
  return idBeside(WATCH, conversationIdOf(conversationKey))
}

export function jobIdOf(watchId: string): string {
  return `${idBeside(JOB, watchId)}-w`
}

export function watchOf(transaction: Transaction, conversationKey: string): Watch {
  const id = watchIdOf(conversationKey)
  return (
    transaction.guess(WATCH, id) ?? {
      id,
      conversationKey,
      runId: null,
      reasons: NO_REASONS,
      sightings: NO_SIGHTINGS,
      listedApprovalsDueAt: null,
      answeredAt: null,
      changedAt: transaction.now,
    }
  )
}

/**
 * A listing that is in flight loses its lease, and so stores nothing more. Only the approvals of calls that `stay`
 * keep the watch, since nothing else would ever run them.
 */
export function forgetWatch(transaction: Transaction, conversationId: string, stays: (key: string) => boolean): void {
  const id = idBeside(WATCH, conversationId)
  const watch = transaction.guess(WATCH, id)
  const approvals = watch?.reasons.approvals.filter(stays) ?? []
  if (watch && approvals.length > 0) transaction.put(WATCH, id, { ...watch, reasons: { ...NO_REASONS, approvals } })
  else if (watch) {
    transaction.delete(WATCH, id)
    transaction.delete(JOB, jobIdOf(id))
  }
}
