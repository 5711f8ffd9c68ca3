import type { Logger } from 'pino'
import type { CallListener, Saved } from '../calls/calls.ts'
import { findCall, isErased } from '../calls/calls.ts'
import type { CallViews } from '../calls/view.ts'
import type { Tools } from '../config/tools.ts'
import { retryDelay } from '../jobs/backoff.ts'
import { dueIndex, finish, JOB, type Job, postpone } from '../jobs/job.ts'
import type { Queue } from '../jobs/queue.ts'
import { readDue } from '../jobs/sweep.ts'
import type { Worker } from '../jobs/worker.ts'
import { type Call, decisionDueAt, sizeOf, statusOf } from '../lifecycle/call.ts'
import { isStillTrue } from '../lifecycle/changes.ts'
import type { ChangeType } from '../lifecycle/vocabulary.ts'
import { isoTime } from '../platform/timestamp.ts'
import type { Problems } from '../problems/problems.ts'
import type { Database } from '../store/database.ts'
import { idBeside, idOf } from '../store/ids.ts'
import type { Transaction } from '../store/transaction.ts'
import { digest } from '../support/json/equality.ts'
import { childrenOf } from '../support/json/scan.ts'
import { objectText } from '../support/json/values.ts'
import { describeOutcome, retryAfterOf } from '../support/outgoing/answer.ts'
import { isSuccess, isTransient } from '../support/outgoing/statuses.ts'
import type { SignedPoster } from '../support/signing/signed-poster.ts'
import { ThrottledLog } from '../support/throttled-log.ts'
import { DAY, HOUR } from '../support/units.ts'
import type { NotificationOutcome } from '../telemetry/metrics.ts'
import { LONGEST_HOLD_MS, Pace } from './pace.ts'
import type { QueuedNotification } from './queued.ts'
import { APPROVALS, digestOfUser, QUEUE_OF, ROUTINE, TROUBLE } from './queued.ts'
import type { Notification } from './schemas.ts'
import type { ShownArguments } from './text.ts'
import { notificationText } from './text.ts'

export interface NotifierOptions {
  readonly url: URL
  readonly types: readonly ChangeType[]
  readonly tools: Tools
  readonly log: Logger
  readonly problems: Problems
  readonly count: (outcome: NotificationOutcome) => void
}

const CONCURRENCY = 8
const GIVE_UP_AFTER_MS = DAY
/** An expired job is removed in silence, so it has to outlast any hold, and be given up by `run`. */
const JOB_LIFE_MS = GIVE_UP_AFTER_MS + LONGEST_HOLD_MS + HOUR
const TIMEOUT_MS = 10_000
const IF_RETRIED = 'Notifications are retried for a day. If this lasts, check NOTIFY_URL and what it leads to.'
const IF_REFUSED = 'That notification is dropped. Check that NOTIFY_URL is whole, final and not revoked.'

/** An approval whose call has been removed has ended, passed its deadline, or been idle for all of RETENTION. */
function isOutdated(type: ChangeType, call: Call | undefined): boolean {
  return call ? !isStillTrue(type, call) : type === 'call.approval_required'
}

/** The job holds the notification as it first was, in case RETENTION removes the call before it is sent. */
export class Notifier implements CallListener {
  readonly #database: Database
  readonly #views: CallViews
  readonly #worker: Worker
  readonly #poster: SignedPoster
  readonly #options: NotifierOptions
  readonly #pace: Pace
  readonly #complaints: ThrottledLog

  constructor(database: Database, views: CallViews, worker: Worker, poster: SignedPoster, options: NotifierOptions) {
    this.#database = database
    this.#views = views
    this.#worker = worker
    this.#poster = poster
    this.#options = options
    this.#pace = new Pace(database, options.url)
    this.#complaints = new ThrottledLog(options.log, 'warn')
  }

  react(transaction: Transaction, { changes, call }: Saved): void {
    for (const type of changes) if (this.#options.types.includes(type)) this.#schedule(transaction, type, call)
  }

  #schedule(transaction: Transaction, type: ChangeType, call: Call): void {
    const { now } = transaction
    this.#worker.schedule(transaction, {
      id: idBeside(JOB, idOf(call.key), digest(`${type} ${call.key} ${call.submission?.queuedAt}`)),
      queue: QUEUE_OF[type] ?? TROUBLE,
      size: sizeOf(call),
      payload: JSON.stringify({
        ...this.#notification(type, call, now),
        userDigest: call.userId === null ? undefined : digestOfUser(call.userId),
      } satisfies QueuedNotification),
      expiresAt: now + JOB_LIFE_MS,
    })
  }

  queues(): Queue[] {
    const queue = (names: string[], yields: () => Promise<boolean>): Queue => ({
      names,
      concurrency: CONCURRENCY,
      allowance: () => this.#pace.allowance(yields),
      begin: (_transaction, job) => () => this.#run(job),
    })
    return [queue([APPROVALS], async () => false), queue([TROUBLE, ROUTINE], () => this.#isApprovalDue())]
  }

  async #isApprovalDue(): Promise<boolean> {
    return (await readDue(this.#database, JOB, [dueIndex(APPROVALS)], Date.now(), 1)).found.length > 0
  }

  async #run(job: Job): Promise<void> {
    const { userDigest: _, ...first }: QueuedNotification = JSON.parse(job.payload)
    const call = await this.#worker.leases.persist(() => findCall(this.#database, first.call.key))
    const now = Date.now()
    if (this.#database.clock.earliest() > job.createdAt + GIVE_UP_AFTER_MS) return this.#drop(job, 'expired')
    const wasErased = !call && (await this.#worker.leases.persist(() => isErased(this.#database, first.call.key)))
    if (wasErased || isOutdated(first.type, call)) return this.#drop(job, 'outdated')

    const body = call ? this.#body(first.type, call, now) : JSON.stringify(first)
    const answer = await this.#poster.post(job, {
      url: this.#options.url,
      body,
      timeoutMs: TIMEOUT_MS,
      maxAnswerBytes: 4096,
    })
    const { status } = answer
    const isRetried = status === undefined || isTransient(status)
    const retryAfterMs = (isRetried && retryAfterOf(answer)) || 0
    await this.#worker.leases.persist(() => this.#pace.noteAnswer(now, status, retryAfterMs))
    if (!isRetried && isSuccess(status)) return this.#end(job, 'sent')

    const reason = describeOutcome('NOTIFY_URL', answer)
    this.#options.problems.note('notifications_failing', `${reason}. ${isRetried ? IF_RETRIED : IF_REFUSED}`)
    if (!isRetried) return this.#end(job, 'refused', status)
    this.#complaints.write('NOTIFY_URL is failing; notifications will be retried', { reason })
    // A Retry-After is kept with the pace alone, so that it ends with a change of NOTIFY_URL.
    await this.#commit(job.id, (transaction) => postpone(transaction, job, transaction.now + retryDelay(job.failures)))
  }

  /** Arguments are added only here, so that no job stores any. They stay text, so that no digit changes. */
  #body(type: ChangeType, call: Call, now: number): string {
    const shown = type === 'call.approval_required' ? this.#shownArguments(call) : []
    const body = JSON.stringify(this.#notification(type, call, now, shown))
    return shown.length === 0 ? body : `${body.slice(0, -2)},"arguments":${objectText(shown)}}}`
  }

  #shownArguments(call: Call): ShownArguments {
    const names = call.execution?.state === 'held' && this.#options.tools.find(call.toolName)?.show
    if (!names || names.length === 0) return []
    const all = new Map(childrenOf(this.#views.argumentsOf(call)))
    return [...new Set(names)].flatMap((name) => (all.has(name) ? [[name, all.get(name) as string] as const] : []))
  }

  #notification(type: ChangeType, call: Call, now: number, shown: ShownArguments = []): Notification {
    const { key, toolCallId, toolName, conversationKey } = call
    const requiresApprovalAt = isoTime(decisionDueAt(call))
    return {
      type,
      text: notificationText(type, call, this.#views.approvalUrl(call), shown, now),
      call: { key, toolCallId, toolName, conversationKey, status: statusOf(call), requiresApprovalAt },
    }
  }

  async #drop(job: Job, outcome: NotificationOutcome): Promise<void> {
    await this.#worker.leases.persist(() => this.#pace.giveBack(job.setAt))
    await this.#end(job, outcome)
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
