import type { Logger } from 'pino'
import type { CallListener, Saved } from '../calls/calls.ts'
import { findCall } from '../calls/calls.ts'
import type { CallViews } from '../calls/view.ts'
import { retryDelay } from '../jobs/backoff.ts'
import { finish, JOB, type Job, postpone } from '../jobs/job.ts'
import type { Queue, Task } from '../jobs/queue.ts'
import type { Worker } from '../jobs/worker.ts'
import { type Call, decisionDueAt, sizeOf, statusOf } from '../lifecycle/call.ts'
import { isStillTrue } from '../lifecycle/changes.ts'
import type { ChangeType } from '../lifecycle/vocabulary.ts'
import { isoTime } from '../platform/timestamp.ts'
import type { Problems } from '../problems/problems.ts'
import type { Database } from '../store/database.ts'
import { globalId, idBeside, idOf } from '../store/ids.ts'
import { jsonKind } from '../store/kind.ts'
import type { Transaction } from '../store/transaction.ts'
import { digest } from '../support/json/equality.ts'
import { describeOutcome, retryAfterOf } from '../support/outgoing/answer.ts'
import { isSuccess, isTransient } from '../support/outgoing/statuses.ts'
import type { SignedPoster } from '../support/signing/signed-poster.ts'
import { ThrottledLog } from '../support/throttled-log.ts'
import { DAY, HOUR } from '../support/units.ts'
import type { NotificationOutcome } from '../telemetry/metrics.ts'
import type { Notification } from './schemas.ts'
import { notificationText } from './text.ts'

export interface NotifierOptions {
  readonly url: URL
  readonly types: readonly ChangeType[]
  readonly log: Logger
  readonly problems: Problems
  readonly count: (outcome: NotificationOutcome) => void
}

/** Until when the destination asked to be left alone. It is stored, so that every replica obeys. */
export const HOLD = jsonKind<number>('h', 'holds')
const HOLD_ID = globalId(HOLD, 'notifications')

const QUEUE = 'notify'
const GIVE_UP_AFTER_MS = DAY
const LONGEST_HOLD_MS = DAY
/** An expired job is removed in silence, so it has to outlast any hold, and be given up by `run`. */
const JOB_LIFE_MS = GIVE_UP_AFTER_MS + LONGEST_HOLD_MS + HOUR
const TIMEOUT_MS = 10_000

/** An approval whose call has been removed has ended, passed its deadline, or been idle for all of RETENTION. */
function isOutdated(type: ChangeType, call: Call | undefined): boolean {
  return call ? !isStillTrue(type, call) : type === 'call.approval_required'
}

/** The job holds the notification as it first was, in case RETENTION removes the call before it is sent. */
export class Notifier implements Queue, CallListener {
  readonly #database: Database
  readonly #views: CallViews
  readonly #worker: Worker
  readonly #poster: SignedPoster
  readonly #options: NotifierOptions
  readonly names = [QUEUE]
  readonly concurrency = 8
  readonly #complaints: ThrottledLog

  constructor(database: Database, views: CallViews, worker: Worker, poster: SignedPoster, options: NotifierOptions) {
    this.#database = database
    this.#views = views
    this.#worker = worker
    this.#poster = poster
    this.#options = options
    this.#complaints = new ThrottledLog(options.log, 'warn')
  }

  react(transaction: Transaction, { changes, call }: Saved): void {
    for (const type of changes) if (this.#options.types.includes(type)) this.#schedule(transaction, type, call)
  }

  #schedule(transaction: Transaction, type: ChangeType, call: Call): void {
    const { now } = transaction
    this.#worker.schedule(transaction, {
      id: idBeside(JOB, idOf(call.key), digest(`${type} ${call.key} ${call.submission?.queuedAt}`)),
      queue: QUEUE,
      size: sizeOf(call),
      payload: JSON.stringify(this.#notification(type, call, now)),
      expiresAt: now + JOB_LIFE_MS,
    })
  }

  async allowance(): Promise<number> {
    return ((await this.#database.get(HOLD, HOLD_ID)) ?? 0) > Date.now() ? 0 : this.concurrency
  }

  begin(_transaction: Transaction, job: Job): Task {
    return () => this.#run(job)
  }

  async #run(job: Job): Promise<void> {
    const first: Notification = JSON.parse(job.payload)
    const call = await this.#worker.leases.persist(() => findCall(this.#database, first.call.key))
    const now = Date.now()
    if (now > job.createdAt + GIVE_UP_AFTER_MS) return this.#end(job, 'expired')
    if (isOutdated(first.type, call)) return this.#end(job, 'outdated')

    const body = call ? JSON.stringify(this.#notification(first.type, call, now)) : job.payload
    const answer = await this.#poster.post(job, {
      url: this.#options.url,
      body,
      timeoutMs: TIMEOUT_MS,
      maxAnswerBytes: 4096,
    })
    if (answer.status === undefined || !isSuccess(answer.status))
      this.#options.problems.note(
        'notifications_failing',
        `${describeOutcome('NOTIFY_URL', answer)}. Check NOTIFY_URL.`,
      )
    if (answer.status !== undefined && !isTransient(answer.status))
      return this.#end(job, isSuccess(answer.status) ? 'sent' : 'refused', answer.status)

    this.#complaints.write('NOTIFY_URL is failing; notifications will be retried', {
      reason: describeOutcome('NOTIFY_URL', answer),
    })
    const retryAfterMs = Math.min(retryAfterOf(answer) ?? 0, LONGEST_HOLD_MS)
    if (retryAfterMs > 0) await this.#holdBack(Date.now() + retryAfterMs)
    await this.#commit(job.id, (transaction) =>
      postpone(transaction, job, transaction.now + retryDelay(job.failures, retryAfterMs)),
    )
  }

  #notification(type: ChangeType, call: Call, now: number): Notification {
    const { key, toolCallId, toolName, conversationKey } = call
    const requiresApprovalAt = isoTime(decisionDueAt(call))
    return {
      type,
      text: notificationText(type, call, this.#views.approvalUrl(call), now),
      call: { key, toolCallId, toolName, conversationKey, status: statusOf(call), requiresApprovalAt },
    }
  }

  #holdBack(until: number): Promise<void> {
    return this.#commit(HOLD_ID, (transaction) =>
      transaction.put(HOLD, HOLD_ID, Math.max(transaction.guess(HOLD, HOLD_ID) ?? 0, until)),
    )
  }

  async #end(job: Job, outcome: NotificationOutcome, status?: number): Promise<void> {
    await this.#commit(job.id, (transaction) => finish(transaction, job))
    this.#options.count(outcome)
    if (outcome === 'refused') this.#complaints.write('NOTIFY_URL refused a notification, which is dropped', { status })
    if (outcome === 'expired') this.#complaints.write('a notification could not be sent for a day, and is dropped')
  }

  #commit(id: string, work: (transaction: Transaction) => void): Promise<void> {
    return this.#worker.leases.persist(() => this.#database.transactEvenWhenFull(id, work))
  }
}
