import type { Calls } from '../calls/calls.ts'
import { retryDelay } from '../jobs/backoff.ts'
import type { Job } from '../jobs/job.ts'
import { finish, holds, postpone } from '../jobs/job.ts'
import type { Queue, Task } from '../jobs/queue.ts'
import type { Worker } from '../jobs/worker.ts'
import { withSubmission } from '../lifecycle/call.ts'
import { afterUnusableResult } from '../lifecycle/run.ts'
import type { Attempt, Submission } from '../lifecycle/submission.ts'
import { afterAttempt, afterInterruption, afterWaiting, givesUpAt, isUnsettled } from '../lifecycle/submission.ts'
import type { PlatformClient, SubmitRoute } from '../platform/client.ts'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import type { Answer, NoAnswer } from '../support/outgoing/answer.ts'
import { describeOutcome, retryAfterOf } from '../support/outgoing/answer.ts'
import { isSuccess } from '../support/outgoing/statuses.ts'
import type { WaryClock } from '../support/wary-clock.ts'
import type { Transition } from './clearance.ts'
import { Clearance } from './clearance.ts'
import type { Outgoing, Outgoings } from './outgoing.ts'
import { FORWARD_QUEUE, outgoingOf, requestBody } from './outgoing.ts'

export interface Forwarded {
  /** Undefined if nothing was sent. */
  readonly answer?: Answer | NoAnswer
  /** The results as they now are, by their call's key. */
  readonly submissions: ReadonlyMap<string, Submission>
}

/** Sends queued results to the platform: at once for whoever queued them, and after that as a queue of the worker. */
export class Forwarder implements Queue {
  readonly names = [FORWARD_QUEUE]
  readonly concurrency = 64
  readonly #clearance: Clearance
  readonly #clock: WaryClock
  readonly #calls: Calls
  readonly #worker: Worker
  readonly #platform: PlatformClient | undefined

  constructor(database: Database, calls: Calls, worker: Worker, platform: PlatformClient | undefined) {
    this.#clearance = new Clearance(database, calls)
    this.#clock = database.clock
    this.#calls = calls
    this.#worker = worker
    this.#platform = platform
  }

  begin(transaction: Transaction, job: Job): Task | undefined {
    const stored = this.#calls.guess(transaction, job.payload)
    if (!stored?.submission) return void finish(transaction, job)
    const { now } = transaction
    const waited = afterWaiting(stored.submission, this.#clock.earliest())
    const submission = job.wasInterrupted ? afterInterruption(waited) : waited
    const call = this.#calls.save(transaction, withSubmission(stored, submission, now))
    if (submission.state !== 'queued') return void this.#reschedule(transaction, job, submission)
    const outgoing = outgoingOf(call, job)
    return async () => void (await this.send([outgoing], 'plain'))
  }

  /** One attempt, in one request. If the store cannot record its outcome now, that goes on in the background. */
  send(outgoings: Outgoings, route: SubmitRoute): Promise<Forwarded> {
    const jobs = outgoings.map(({ job }) => job)
    const { leases } = this.#worker
    return leases.keep(jobs, async () => {
      const platform = this.#platform
      const { user, heldBack, answer: refusal } = await this.#clearance.check(platform, outgoings)
      const [first, ...others] = outgoings.filter((outgoing) => !heldBack.has(outgoing))
      const mayLeave = (): boolean => jobs.every((job) => leases.isInForce(job))
      const answer = first && (await platform?.submit(route, requestBody([first, ...others]), user, mayLeave))
      // One answer is kept with each of the calls, and may quote any of them.
      const calls = outgoings.map(({ call }) => call)
      const attempt =
        answer && attemptOf(answer, others.length > 0, (said) => this.#calls.redaction.excerpt(calls, said))
      const sent: Transition = (submission, now) => (attempt ? afterAttempt(submission, attempt, now) : submission)
      const recordings = outgoings.map(async (outgoing) => {
        const transition = heldBack.get(outgoing)
        return [
          outgoing.call.key,
          await this.#recordSomehow(outgoing, transition ?? sent, transition ? refusal : answer),
        ] as const
      })
      return { answer, submissions: new Map(await Promise.all(recordings)) }
    })
  }

  async #recordSomehow(
    outgoing: Outgoing,
    transition: Transition,
    answer: Answer | NoAnswer | undefined,
  ): Promise<Submission> {
    const { leases } = this.#worker
    const record = (): Promise<Submission> => this.#record(outgoing, transition, answer)
    return record().catch(() => {
      leases.keep([outgoing.job], () => leases.persist(record)).catch((error: unknown) => this.#worker.report(error))
      return outgoing.submission
    })
  }

  #record(
    { job, submission: sent }: Outgoing,
    transition: Transition,
    answer: Answer | NoAnswer | undefined,
  ): Promise<Submission> {
    return this.#calls.update(job.payload, (transaction, call) => {
      const { now } = transaction
      const current = call?.submission?.queuedAt === sent.queuedAt ? call.submission : undefined
      if (!call || !current) {
        finish(transaction, job)
        return transition(sent, now)
      }
      const next = transition(current, now)
      // Whoever took the job over decides now, except that the platform's yes stands whoever heard it.
      if (!holds(transaction, job) && (next.state !== 'delivered' || current.state === 'delivered')) return current
      const saved = this.#calls.save(
        transaction,
        afterUnusableResult(withSubmission(call, next, now), answer?.status, now),
      )
      this.#reschedule(transaction, job, saved.submission ?? next, answer && retryAfterOf(answer))
      return next
    })
  }

  #reschedule(transaction: Transaction, job: Job, submission: Submission, retryAfterMs?: number): void {
    const retryAt =
      submission.state === 'queued'
        ? transaction.now + retryDelay(job.failures, retryAfterMs)
        : Number.POSITIVE_INFINITY
    const giveUpAt = givesUpAt(submission) + Math.max(transaction.now - this.#clock.earliest(), 0)
    if (isUnsettled(submission)) postpone(transaction, job, Math.min(retryAt, giveUpAt))
    else finish(transaction, job)
  }
}

function attemptOf(answer: Answer | NoAnswer, carriedSeveral: boolean, excerptOf: (said: string) => string): Attempt {
  return {
    status: answer.status,
    mayHaveArrived: answer.status !== undefined || answer.cause !== 'unreachable',
    carriedSeveral,
    summary: describeOutcome('the platform', answer),
    detail: answer.status === undefined || isSuccess(answer.status) ? '' : excerptOf(answer.body.toString()),
  }
}
