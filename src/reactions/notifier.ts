import type { Logger } from 'pino'
import type { Calls } from '../calls/calls.js'
import { type CallViews, isoTime } from '../calls/view.js'
import { DAY, HOUR } from '../config/units.js'
import { retryDelay } from '../jobs/backoff.js'
import { finish, JOB, type Job, postpone } from '../jobs/job.js'
import type { Queue, Worker } from '../jobs/worker.js'
import { digest } from '../json/equality.js'
import { type Call, deadlineOf, statusOf } from '../lifecycle/call.js'
import { isStillTrue } from '../lifecycle/changes.js'
import { describeOutcome } from '../outbound/post.js'
import { isSuccess, isTransient } from '../outbound/statuses.js'
import type { Notification } from '../schemas/call.js'
import type { ChangeType } from '../schemas/vocabulary.js'
import type { Database } from '../store/database.js'
import { idOf, shardOf } from '../store/ids.js'
import { jsonKind, type Transaction } from '../store/transaction.js'
import { ThrottledLog } from '../throttled-log.js'
import { notificationText } from './notification-text.js'
import type { SignedPoster } from './signed-poster.js'

export const NOTIFICATION_OUTCOMES = ['sent', 'outdated', 'refused', 'expired'] as const
export type NotificationOutcome = (typeof NOTIFICATION_OUTCOMES)[number]

export interface NotifierOptions {
  readonly url: URL
  readonly types: readonly ChangeType[]
  readonly log: Logger
  readonly count: (outcome: NotificationOutcome) => void
}

/** Until when the destination asked to be left alone. It is stored, so that every replica obeys. */
export const HOLD = jsonKind<number>('h')
const HOLD_ID = `${HOLD.letter}0notifications`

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
export class Notifier implements Queue {
  readonly name = 'notify'
  readonly concurrency = 8
  readonly #complaints: ThrottledLog

  constructor(
    private readonly database: Database,
    private readonly calls: Calls,
    private readonly views: CallViews,
    private readonly worker: Worker,
    private readonly poster: SignedPoster,
    private readonly options: NotifierOptions,
  ) {
    this.#complaints = new ThrottledLog(options.log, 'warn')
  }

  react(transaction: Transaction, type: ChangeType, call: Call): void {
    if (!this.options.types.includes(type)) return
    const { now } = transaction
    this.worker.schedule(transaction, {
      id: JOB.letter + shardOf(idOf(call.key)) + digest(`${type} ${call.key} ${call.submission?.queuedAt}`),
      queue: this.name,
      payload: JSON.stringify(this.#notification(type, call, now)),
      expiresAt: now + JOB_LIFE_MS,
    })
  }

  async isHeldBack(): Promise<boolean> {
    return ((await this.database.get(HOLD, HOLD_ID)) ?? 0) > Date.now()
  }

  async run(job: Job): Promise<void> {
    const first: Notification = JSON.parse(job.payload)
    const call = await this.worker.leases.persist(() => this.calls.find(first.call.key))
    const now = Date.now()
    if (now > job.createdAt + GIVE_UP_AFTER_MS) return this.#end(job, 'expired')
    if (isOutdated(first.type, call)) return this.#end(job, 'outdated')

    const body = call ? JSON.stringify(this.#notification(first.type, call, now)) : job.payload
    const answer = await this.poster.post(job, {
      url: this.options.url,
      body,
      timeoutMs: TIMEOUT_MS,
      maxAnswerBytes: 4096,
    })
    if (answer.status !== undefined && !isTransient(answer.status))
      return this.#end(job, isSuccess(answer.status) ? 'sent' : 'refused', answer.status)

    this.#complaints.write('NOTIFY_URL is failing; notifications will be retried', {
      reason: describeOutcome('NOTIFY_URL', answer),
    })
    const retryAfterMs = Math.min((answer.status && answer.retryAfterMs) || 0, LONGEST_HOLD_MS)
    if (retryAfterMs > 0) await this.#holdBack(Date.now() + retryAfterMs)
    await this.#commit(job.id, (transaction) =>
      postpone(transaction, job, transaction.now + retryDelay(job.failures, retryAfterMs)),
    )
  }

  #notification(type: ChangeType, call: Call, now: number): Notification {
    const { key, toolCallId, toolName, conversationKey } = call
    const requiresApprovalAt = isoTime(deadlineOf(call))
    return {
      type,
      text: notificationText(type, call, this.views.approvalUrl(call), now),
      call: { key, toolCallId, toolName, conversationKey, status: statusOf(call), requiresApprovalAt },
    }
  }

  #holdBack(until: number): Promise<void> {
    return this.#commit(HOLD_ID, (transaction) =>
      transaction.put(HOLD, HOLD_ID, Math.max(transaction.get(HOLD, HOLD_ID) ?? 0, until)),
    )
  }

  async #end(job: Job, outcome: NotificationOutcome, status?: number): Promise<void> {
    await this.#commit(job.id, (transaction) => finish(transaction, job))
    this.options.count(outcome)
    if (outcome === 'refused') this.#complaints.write('NOTIFY_URL refused a notification, which is dropped', { status })
    if (outcome === 'expired') this.#complaints.write('a notification could not be sent for a day, and is dropped')
  }

  #commit(id: string, work: (transaction: Transaction) => void): Promise<void> {
    return this.worker.leases.persist(() => this.database.transactEvenWhenFull(id, work))
  }
}
