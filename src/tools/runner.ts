import type { Calls } from '../calls/calls.ts'
import { onBehalfOf } from '../calls/conversations.ts'
import type { Tool, Tools } from '../config/tools.ts'
import { retryDelay } from '../jobs/backoff.ts'
import type { Job } from '../jobs/job.ts'
import { finish, holds, postpone, queueFor } from '../jobs/job.ts'
import type { Queue, QueueGroup, Task } from '../jobs/queue.ts'
import type { Worker } from '../jobs/worker.ts'
import type { Call } from '../lifecycle/call.ts'
import { begun, heldAgainst, interrupted, mustBeListed, reviewed } from '../lifecycle/run.ts'
import type { PlatformClient } from '../platform/client.ts'
import type { Listing } from '../platform/listing.ts'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { retryAfterOf } from '../support/outgoing/answer.ts'
import { SECOND } from '../support/units.ts'
import type { Attempts } from './attempts.ts'
import type { Executions } from './executions.ts'
import { RUN_QUEUES } from './planner.ts'

export interface RunnerParts {
  readonly database: Database
  readonly calls: Calls
  readonly worker: Worker
  readonly tools: Tools
  readonly executions: Executions
  readonly attempts: Attempts
  readonly platform: PlatformClient | undefined
  readonly maxAgeMs: number
}

/** In a rolling deploy, another replica may have the handler that this one lacks. */
const LEFT_TO_OTHERS_MS = 30 * SECOND
const ORPHANS_AT_ONCE = 32

/** Takes each queued run to its handler. Every tool's name has a queue of its own. */
export class Runner implements QueueGroup {
  readonly name = RUN_QUEUES
  readonly #parts: RunnerParts
  readonly #startedAt = Date.now()

  constructor(parts: RunnerParts) {
    this.#parts = parts
  }

  queueOf(toolName: string): Queue {
    const tool = this.#parts.tools.find(toolName)
    const queue = {
      names: [queueFor(this.name, toolName)],
      begin: (transaction: Transaction, job: Job) => this.#begin(transaction, job, tool),
    }
    if (tool) return { ...queue, concurrency: tool.concurrency }
    const allowance = async (): Promise<number> =>
      Math.abs(Date.now() - this.#startedAt) < LEFT_TO_OTHERS_MS ? 0 : ORPHANS_AT_ONCE
    return { ...queue, concurrency: ORPHANS_AT_ONCE, lagMs: LEFT_TO_OTHERS_MS, allowance }
  }

  /** `listing` is given on the second pass of a run that must be listed. */
  #begin(transaction: Transaction, job: Job, tool: Tool | undefined, listing?: Listing): Task | undefined {
    const { calls, executions, attempts, maxAgeMs } = this.#parts
    const { now } = transaction
    const stored = calls.guess(transaction, job.payload)
    if (!stored) return void finish(transaction, job)

    let call = reviewed(job.wasInterrupted && !listing ? interrupted(stored, tool, now) : stored, tool, maxAgeMs, now)
    if (listing && listing.kind !== 'failed') call = heldAgainst(call, listing, now)
    // It is running only if this very lease began it, in a commit that seemed to fail. No request has left since.
    const execution =
      call.execution?.state === 'queued' || call.execution?.state === 'running' ? call.execution : undefined
    const mustAsk = execution && mustBeListed(execution) && (!listing || listing.kind === 'failed')
    const saved = executions.save(transaction, stored, execution && !mustAsk ? begun(call, execution, now) : call)

    if (!execution || !tool) return void finish(transaction, job)
    if (!mustAsk) return () => attempts.make(job, tool, saved)
    if (listing?.kind !== 'failed') return () => this.#askListing(job, tool, saved)
    const retryAt = now + retryDelay(job.failures, listing.answer && retryAfterOf(listing.answer))
    postpone(transaction, job, Math.min(retryAt, execution.readyAt + maxAgeMs))
    return undefined
  }

  async #askListing(job: Job, tool: Tool, call: Call): Promise<void> {
    const { database, calls, worker, platform } = this.#parts
    const user = await worker.leases.persist(() => onBehalfOf(database, [call]))
    const listing: Listing = (await platform?.listPending(call.conversationKey, user)) ?? { kind: 'unsupported' }
    const task = await worker.leases.persist(() =>
      calls.update(call.key, (transaction) =>
        holds(transaction, job) ? this.#begin(transaction, job, tool, listing) : undefined,
      ),
    )
    await task?.()
  }
}
