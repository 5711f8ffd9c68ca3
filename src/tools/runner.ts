import { setTimeout as sleep } from 'node:timers/promises'
import type { Calls } from '../calls/calls.ts'
import type { CallViews } from '../calls/view.ts'
import type { Endings } from '../changes/endings.ts'
import { retryDelay } from '../jobs/backoff.ts'
import { finish, JOB, type Job, postpone } from '../jobs/job.ts'
import type { Queue } from '../jobs/queue.ts'
import type { SignedPoster } from '../jobs/signed-poster.ts'
import type { Worker } from '../jobs/worker.ts'
import { awaitedSince, type Call, endingOf, isClientTool, sizeOf, withSubmission } from '../lifecycle/call.ts'
import { queue, type Result } from '../lifecycle/submission.ts'
import type { ChangeType } from '../lifecycle/vocabulary.ts'
import { forwardOrder } from '../results/outgoing.ts'
import { idBeside, idOf, label } from '../store/ids.ts'
import type { Transaction } from '../store/transaction.ts'
import type { Answer, NoAnswer } from '../support/outgoing/post.ts'
import { MINUTE } from '../support/units.ts'
import { failedResult, mayTryAgain, resultFrom } from './handler-answer.ts'

export interface ToolOptions {
  /** By the tool's name, or `*`. */
  readonly handlers: ReadonlyMap<string, URL>
  readonly concurrency: number
  readonly timeoutMs: number
  readonly maxAgeMs: number
  readonly maxAnswerBytes: number
}

const RETRY_FOR_MS = 2 * MINUTE
/** Most handlers answer sooner than this, and then nothing needs watching. */
const WATCH_AFTER_MS = 100

const queueName = (handler: string): string => `tool.${label(handler)}`

function awaitsResult(call: Call | undefined): call is Call {
  return call !== undefined && !endingOf(call) && call.submission === null
}

/** Runs client tools through their handlers, and queues each answer as the call's result. */
export class ToolRunner {
  readonly #calls: Calls
  readonly #views: CallViews
  readonly #worker: Worker
  readonly #poster: SignedPoster
  readonly #endings: Endings
  readonly #options: ToolOptions

  constructor(
    calls: Calls,
    views: CallViews,
    worker: Worker,
    poster: SignedPoster,
    endings: Endings,
    options: ToolOptions,
  ) {
    this.#calls = calls
    this.#views = views
    this.#worker = worker
    this.#poster = poster
    this.#endings = endings
    this.#options = options
  }

  queues(): Queue[] {
    const { handlers, concurrency } = this.#options
    return Array.from(handlers, ([name, url]) => ({
      names: [queueName(name)],
      concurrency,
      begin: (_transaction, job) => () => this.#run(job, url),
    }))
  }

  react(transaction: Transaction, type: ChangeType, call: Call): void {
    if (type !== 'call.started' || !isClientTool(call) || call.conversationKey === null || call.toolName === null)
      return
    const { handlers, maxAgeMs, timeoutMs } = this.#options
    const handler = handlers.has(call.toolName) ? call.toolName : '*'
    if (!handlers.has(handler) || !awaitsResult(call) || this.#isTooOld(call)) return
    this.#worker.schedule(transaction, {
      id: `${idBeside(JOB, idOf(call.key))}-t`,
      queue: queueName(handler),
      payload: call.key,
      size: sizeOf(call),
      expiresAt: transaction.now + maxAgeMs + timeoutMs + RETRY_FOR_MS,
    })
  }

  #isTooOld(call: Call): boolean {
    return Date.now() - (awaitedSince(call)?.occurredAt ?? 0) > this.#options.maxAgeMs
  }

  async #run(job: Job, url: URL): Promise<void> {
    const call = await this.#worker.leases.persist(() => this.#calls.find(job.payload))
    if (!awaitsResult(call)) return this.#end(job, undefined)
    if (this.#isTooOld(call))
      return this.#end(job, job.failures > 0 ? failedResult(call, 'unavailable until TOOL_MAX_AGE passed') : undefined)

    const answer = await this.#ask(job, url, call)
    const retryAt = Date.now() + retryDelay(job.failures, answer.status && answer.retryAfterMs)
    if (!mayTryAgain(answer) || retryAt > job.createdAt + RETRY_FOR_MS) return this.#end(job, resultFrom(call, answer))
    await this.#worker.leases.persist(() =>
      this.#calls.update(call.key, (transaction) => postpone(transaction, job, retryAt)),
    )
  }

  async #ask(job: Job, url: URL, call: Call): Promise<Answer | NoAnswer> {
    const { timeoutMs, maxAnswerBytes } = this.#options
    const request = new AbortController()
    const watching = setTimeout(() => this.#cancelOnEnd(call.key, request), WATCH_AFTER_MS)
    const body = `{"call":${this.#views.summary(call)}}`
    const answer = await this.#poster.post(job, { url, body, timeoutMs, maxAnswerBytes, signal: request.signal })
    clearTimeout(watching)
    // This ends the watch. Without a reason, it would make an exception, stack and all, for every call.
    request.abort(null)
    return answer
  }

  /** While the store is down nothing can be seen to end, so the watch is taken up again until the request is over. */
  async #cancelOnEnd(key: string, request: AbortController): Promise<void> {
    while (!request.signal.aborted) {
      if (await this.#endings.waitFor(key, request.signal).catch(() => false)) request.abort()
      else await sleep(WATCH_AFTER_MS)
    }
  }

  /** The answer is stored before it is forwarded, so that an outage of the platform never runs the tool again. */
  #end(job: Job, result: Result | undefined): Promise<void> {
    return this.#worker.leases.persist(() =>
      this.#calls.update(job.payload, (transaction, call) => {
        finish(transaction, job)
        if (!result || !awaitsResult(call)) return
        this.#calls.save(transaction, withSubmission(call, queue(result, transaction.now, null), transaction.now))
        this.#worker.schedule(transaction, forwardOrder(withSubmission(call, queue(result, 0, null), 0)))
      }),
    )
  }
}
