import { setTimeout as sleep } from 'node:timers/promises'
import type { Calls } from '../calls/calls.ts'
import type { CallViews } from '../calls/view.ts'
import type { Endings } from '../changes/endings.ts'
import type { Tool } from '../config/tools.ts'
import { retryDelay } from '../jobs/backoff.ts'
import type { Job } from '../jobs/job.ts'
import { finish, holds, postpone } from '../jobs/job.ts'
import type { Worker } from '../jobs/worker.ts'
import type { Call } from '../lifecycle/call.ts'
import type { Attempted } from '../lifecycle/run.ts'
import { afterHandler } from '../lifecycle/run.ts'
import type { Answer, NoAnswer } from '../support/outgoing/answer.ts'
import { retryAfterOf } from '../support/outgoing/answer.ts'
import type { CallbackTokens } from '../support/signing/callback-tokens.ts'
import type { Executions } from './executions.ts'
import type { HandlerClient } from './handler-client.ts'
import { detailOf, outcomeOf } from './handler-outcome.ts'
import type { RunReporter } from './reporter.ts'

export interface AttemptParts {
  readonly calls: Calls
  readonly views: CallViews
  readonly worker: Worker
  readonly handlers: HandlerClient
  readonly executions: Executions
  readonly callbacks: CallbackTokens
  readonly endings: Endings
  readonly traceparentOf: (call: Call) => string | undefined
  readonly reporter: RunReporter
}

/** Most handlers answer sooner than this, and then nothing needs watching. */
const WATCH_AFTER_MS = 100

/** Makes one request to a handler, and stores what came of it. */
export class Attempts {
  readonly #parts: AttemptParts

  constructor(parts: AttemptParts) {
    this.#parts = parts
  }

  /** That the call is running must be durable already. */
  async make(job: Job, tool: Tool, call: Call): Promise<void> {
    const { worker, reporter } = this.#parts
    const [at, began] = [Date.now(), performance.now()]
    const answer = await this.#ask(job, tool, call)
    using _share = answer.status === undefined ? undefined : answer.share
    const outcome = outcomeOf(answer)
    const detail = detailOf(answer, outcome)
    const attempt = {
      at,
      durationMs: Math.round(performance.now() - began),
      status: answer.status ?? null,
      detail: detail && this.#parts.calls.redaction.excerpt([call], detail),
    }
    const attempted = { outcome, attempt, retryAt: Date.now() + retryDelay(job.failures, retryAfterOf(answer)) }
    // The answer is stored before it is forwarded, so that an outage of the platform never runs the tool again.
    const wasAwaited = await worker.leases.persist(() => this.#record(job, tool, attempted))
    if (outcome.failure && wasAwaited) reporter.attemptFailed(call, outcome.failure)
  }

  /** Says whether the run was still waiting for this answer. */
  #record(job: Job, tool: Tool, attempted: Attempted): Promise<boolean> {
    const { calls, executions } = this.#parts
    return calls.update(job.payload, (transaction, before) => {
      // Whoever took the job over has dealt with this attempt as one that may have run.
      if (!holds(transaction, job)) return false
      const call =
        before && executions.save(transaction, before, afterHandler(before, attempted, tool, transaction.now))
      if (call?.execution?.state === 'queued') postpone(transaction, job, attempted.retryAt)
      else finish(transaction, job)
      return before?.execution?.state === 'running'
    })
  }

  async #ask(job: Job, tool: Tool, call: Call): Promise<Answer | NoAnswer> {
    const { handlers, views, callbacks, traceparentOf, worker } = this.#parts
    const request = new AbortController()
    using _watching = setTimeout(() => this.#cancelOnEnd(call.key, request), WATCH_AFTER_MS)
    const answer = await handlers.ask(tool, {
      job,
      callJson: views.forHandler(call),
      callback: { path: `/v1/calls/${call.key}/result`, token: callbacks.tokenFor(call.key) },
      traceparent: traceparentOf(call),
      signal: request.signal,
      mayLeave: () => worker.leases.isInForce(job),
    })
    // This ends the watch. Without a reason, it would make an exception, stack and all, for every call.
    request.abort(null)
    return answer
  }

  /** While the store is down nothing can be seen to end, so the watch is taken up again until the request is over. */
  async #cancelOnEnd(key: string, request: AbortController): Promise<void> {
    while (!request.signal.aborted) {
      if (await this.#parts.endings.waitFor(key, request.signal).catch(() => false)) request.abort()
      else await sleep(WATCH_AFTER_MS)
    }
  }
}
