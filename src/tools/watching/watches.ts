import type { CallListener, Saved } from '../../calls/calls.ts'
import type { Tools } from '../../config/tools.ts'
import { isFromTheFuture } from '../../jobs/clock-watch.ts'
import { JOB } from '../../jobs/job.ts'
import type { Worker } from '../../jobs/worker.ts'
import type { Call } from '../../lifecycle/call.ts'
import { isClientTool } from '../../lifecycle/call.ts'
import { awaitsPlatformApproval, newlyFinishedAt } from '../../lifecycle/place-listed.ts'
import { lastLackAt, NO_SIGHTINGS } from '../../lifecycle/sightings.ts'
import { hasReason, isOnlyRecovering, resultBeginsWatch } from '../../lifecycle/watch.ts'
import type { Transaction } from '../../store/transaction.ts'
import type { WaryClock } from '../../support/wary-clock.ts'
import type { Watch } from './watch.ts'
import { jobIdOf, WATCH, WATCH_QUEUES, watchOf } from './watch.ts'

export interface WatchesParts {
  readonly tools: Tools
  readonly worker: Worker
  readonly clock: WaryClock
  readonly retentionMs: number
}

/** Gives conversations reasons to be watched, and keeps each watch's job in step with them. */
export class Watches implements CallListener {
  readonly #parts: WatchesParts

  constructor(parts: WatchesParts) {
    this.#parts = parts
  }

  react(transaction: Transaction, { before, call, changes }: Saved): void {
    const { conversationKey } = call
    if (conversationKey === null) return
    const finishedAt = this.#parts.tools.find(call.toolName) && newlyFinishedAt(before, call)
    if (finishedAt) this.#forgetListingsDatedAfter(transaction, conversationKey, finishedAt)
    if (changes.includes('result.delivered')) {
      const isWatched = hasReason(watchOf(transaction, conversationKey).reasons)
      if (isWatched || resultBeginsWatch(call)) this.noteActivity(transaction, conversationKey)
    } else if (changes.includes('call.approval_required') && this.#wouldRunOnceApproved(call))
      this.#wake(transaction, conversationKey, ({ reasons }) => ({
        reasons: { ...reasons, approvals: [...reasons.approvals, call.key] },
      }))
  }

  /** The agent may call a tool soon. A message also says which run that will be in. */
  noteActivity(transaction: Transaction, conversationKey: string, message?: Pick<Watch, 'runId'>): void {
    this.#wake(transaction, conversationKey, ({ reasons }) => ({
      ...message,
      reasons: { ...reasons, activeAt: this.#parts.clock.latest() },
    }))
  }

  noteRecovery(transaction: Transaction, conversationKey: string, recoveredAt: number): void {
    this.#wake(transaction, conversationKey, ({ reasons }) => ({ reasons: { ...reasons, recoveredAt } }))
  }

  /** Stores the watch, and replaces its job. Without a reason, it has none. */
  save(transaction: Transaction, watch: Watch, dueAt: number): void {
    const { worker, retentionMs } = this.#parts
    const { now } = transaction
    const id = jobIdOf(watch.id)
    transaction.put(WATCH, watch.id, { ...watch, changedAt: now })
    if (!hasReason(watch.reasons)) return void transaction.delete(JOB, id)
    const queue = WATCH_QUEUES[isOnlyRecovering(watch.reasons) ? 1 : 0]
    worker.schedule(transaction, { id, queue, payload: watch.id, size: 0, expiresAt: now + retentionMs }, dueAt)
  }

  /**
   * They came before the call finished, so two clocks disagree. One that lacked the call would pass for having dropped
   * it, and the call would run again.
   */
  #forgetListingsDatedAfter(transaction: Transaction, conversationKey: string, time: number): void {
    const watch = watchOf(transaction, conversationKey)
    const job = hasReason(watch.reasons) ? transaction.guess(JOB, jobIdOf(watch.id)) : undefined
    const latest = Math.max(lastLackAt(watch.sightings), job?.lease ? job.setAt : 0)
    if (isFromTheFuture(latest, time)) this.save(transaction, { ...watch, sightings: NO_SIGHTINGS }, transaction.now)
  }

  #wouldRunOnceApproved(call: Call): boolean {
    return awaitsPlatformApproval(call) && isClientTool(call) && this.#parts.tools.find(call.toolName) !== undefined
  }

  #wake(transaction: Transaction, conversationKey: string, changesTo: (watch: Watch) => Partial<Watch>): void {
    const { now } = transaction
    const before = watchOf(transaction, conversationKey)
    const watch = { ...before, ...changesTo(before), changedAt: now }
    const job = transaction.guess(JOB, jobIdOf(watch.id))
    // Whoever is asking the listing now finds the new reason afterwards. A job that is due keeps its place in line.
    if (job?.lease) transaction.put(WATCH, watch.id, watch)
    else this.save(transaction, watch, Math.min(job?.dueAt ?? now, now))
  }
}
