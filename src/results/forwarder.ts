import type { Calls } from '../calls/calls.ts'
import { retryDelay } from '../jobs/backoff.ts'
import { finish, holds, type Job, postpone } from '../jobs/job.ts'
import type { Queue, Task } from '../jobs/queue.ts'
import type { Worker } from '../jobs/worker.ts'
import { withSubmission } from '../lifecycle/call.ts'
import { isStillPending } from '../lifecycle/place-result.ts'
import {
  afterAttempt,
  afterFindingNotPending,
  afterInterruption,
  afterSetback,
  afterWaiting,
  givesUpAt,
  isUnsettled,
  type Submission,
} from '../lifecycle/submission.ts'
import type { PlatformClient } from '../platform/client.ts'
import type { Transaction } from '../store/transaction.ts'
import { type Answer, describeOutcome, type NoAnswer } from '../support/outgoing/post.ts'
import { FORWARD_QUEUE, type Outgoing, onBehalfOf, requestBody } from './outgoing.ts'

type Outgoings = readonly [Outgoing, ...Outgoing[]]
type Transition = (submission: Submission, now: number) => Submission

export interface Forwarded {
  readonly answer: Answer | NoAnswer
  /** The results as they now are, in the order in which they were sent. */
  readonly submissions: readonly Submission[]
}

/** Sends queued results to the platform: at once for their caller, and after that as a queue of the worker. */
export class Forwarder implements Queue {
  readonly #calls: Calls
  readonly #worker: Worker
  readonly #platform: PlatformClient | undefined
  readonly names = [FORWARD_QUEUE]
  readonly concurrency = 64

  constructor(calls: Calls, worker: Worker, platform: PlatformClient | undefined) {
    this.#calls = calls
    this.#worker = worker
    this.#platform = platform
  }

  /** One attempt, in one request. If the store cannot record the answer now, that goes on in the background. */
  send(platform: PlatformClient, outgoings: Outgoings, route: 'submit' | 'submitAndWait'): Promise<Forwarded> {
    const { leases } = this.#worker
    return leases.keep(
      outgoings.map(({ job }) => job),
      async () => {
        const calls = outgoings.map(({ call }) => call)
        const answer = await platform[route](
          requestBody(outgoings),
          onBehalfOf(outgoings[0].submission.onBehalfOf, calls),
        )
        const attempt = {
          status: answer.status,
          mayHaveArrived: answer.status !== undefined || answer.cause !== 'unreachable',
          carriedSeveral: outgoings.length > 1,
          summary: describeOutcome('the platform', answer),
        }
        const retryAfterMs = answer.status === undefined ? undefined : answer.retryAfterMs
        const record = (outgoing: Outgoing): Promise<Submission> =>
          this.#record(outgoing, (submission, now) => afterAttempt(submission, attempt, now), retryAfterMs)
        const recordSomehow = (outgoing: Outgoing): Promise<Submission> =>
          record(outgoing).catch(() => {
            const recording = leases.keep([outgoing.job], () => leases.persist(() => record(outgoing)))
            recording.catch((error: unknown) => this.#worker.report(error))
            return outgoing.submission
          })
        return { answer, submissions: await Promise.all(outgoings.map(recordSomehow)) }
      },
    )
  }

  begin(_transaction: Transaction, job: Job): Task {
    return () => this.#run(job)
  }

  async #run(job: Job): Promise<void> {
    const platform = this.#platform
    const outgoing = await this.#stillQueued(job)
    if (!outgoing) return
    const { call, submission } = outgoing
    const note = async (transition: Transition): Promise<void> => {
      await this.#worker.leases.persist(() => this.#record(outgoing, transition))
    }
    if (!platform) return note((current, now) => afterSetback(current, 'UPSTREAM_URL is not set', now))

    if (submission.recheck) {
      const listing = await platform.listPending(call.conversationKey, onBehalfOf(submission.onBehalfOf, [call]))
      if (listing.kind === 'failed')
        return note((current, now) => afterSetback(current, `listing what is pending: ${listing.reason}`, now))
      if (listing.kind === 'listed' && !isStillPending(call, listing.tools)) return note(afterFindingNotPending)
      // The call may have ended, or the job been taken over, while the platform was being asked.
      if (!(await this.#stillQueued(job))) return
    }
    await this.send(platform, [outgoing], 'submit')
  }

  /** Gives the result if it is still ours to send, and otherwise winds up the job. */
  #stillQueued(job: Job): Promise<Outgoing | undefined> {
    return this.#worker.leases.persist(() =>
      this.#calls.update(job.payload, (transaction, call) => {
        if (!holds(transaction, job)) return undefined
        if (!call?.submission) return void finish(transaction, job)
        const waited = afterWaiting(call.submission, transaction.now)
        const submission = job.wasInterrupted ? afterInterruption(waited) : waited
        this.#calls.save(transaction, withSubmission(call, submission, transaction.now))
        if (submission.state === 'queued') return { call, submission, job }
        if (isUnsettled(submission)) postpone(transaction, job, givesUpAt(submission))
        else finish(transaction, job)
        return undefined
      }),
    )
  }

  #record({ job, submission: sent }: Outgoing, transition: Transition, retryAfterMs?: number): Promise<Submission> {
    return this.#calls.update(job.payload, (transaction, call) => {
      const { now } = transaction
      const current = call?.submission?.queuedAt === sent.queuedAt ? call.submission : undefined
      const next = transition(current ?? sent, now)
      // Whoever took the job over decides now, except that the platform's yes stands whoever heard it.
      const isOursToSay = holds(transaction, job) || (next.state === 'delivered' && current?.state !== 'delivered')
      if (call && current && isOursToSay) this.#calls.save(transaction, withSubmission(call, next, now))
      const retryAt = next.state === 'queued' ? now + retryDelay(job.failures, retryAfterMs) : Number.POSITIVE_INFINITY
      if (isUnsettled(next)) postpone(transaction, job, Math.min(retryAt, givesUpAt(next)))
      else finish(transaction, job)
      return isOursToSay ? next : (current ?? next)
    })
  }
}
