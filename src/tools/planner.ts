import type { CallListener, Saved } from '../calls/calls.ts'
import type { Tools } from '../config/tools.ts'
import type { JobOrder } from '../jobs/job.ts'
import { JOB, queueFor } from '../jobs/job.ts'
import type { Worker } from '../jobs/worker.ts'
import type { Call } from '../lifecycle/call.ts'
import { openingOf, sizeOf } from '../lifecycle/call.ts'
import { isOpen } from '../lifecycle/execution.ts'
import { givenUpIfTooOld, hasJustStarted, planned } from '../lifecycle/run.ts'
import { idBeside, idOf } from '../store/ids.ts'
import type { Transaction } from '../store/transaction.ts'
import type { RunReporter } from './reporter.ts'
import { wasCallShown } from './shown.ts'

export const RUN_QUEUES = 'run'

export function runOrder(call: Call): JobOrder {
  return {
    id: `${idBeside(JOB, idOf(call.key))}-t`,
    queue: queueFor(RUN_QUEUES, call.toolName ?? ''),
    payload: call.key,
    size: sizeOf(call),
    expiresAt: null,
  }
}

export interface PlannerParts {
  readonly tools: Tools
  readonly worker: Worker
  readonly maxAgeMs: number
  readonly reporter: RunReporter
}

/** Gives a client tool its execution when it starts, and orders the job of each run that is queued. */
export class Planner implements CallListener {
  readonly #parts: PlannerParts

  constructor(parts: PlannerParts) {
    this.#parts = parts
  }

  amend(transaction: Transaction, before: Call | undefined, call: Call): Call {
    const { now } = transaction
    const tool = this.#parts.tools.find(call.toolName)
    if (!tool || !hasJustStarted(before, call) || wasCallShown(transaction, call)) return call
    // A sender's clock that is ahead must not put off a deadline.
    const startedAt = Math.min(openingOf(call)?.occurredAt ?? now, now)
    return givenUpIfTooOld(planned(call, tool, 'event', startedAt), this.#parts.maxAgeMs, now)
  }

  react(transaction: Transaction, { before, call }: Saved): void {
    const { execution } = call
    const stateBefore = before?.execution?.state
    if (!execution || execution.state === stateBefore) return
    // A run that is to be retried keeps the job that it has.
    if (execution.state === 'queued' && stateBefore !== 'running')
      this.#parts.worker.schedule(transaction, runOrder(call))
    if (!isOpen(execution)) transaction.afterwards(() => this.#parts.reporter.ended(call, execution))
  }
}
