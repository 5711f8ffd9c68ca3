import type { Logger } from 'pino'
import { lastUserOf } from '../../calls/conversations.ts'
import type { Tools } from '../../config/tools.ts'
import type { Job } from '../../jobs/job.ts'
import { finish, holds } from '../../jobs/job.ts'
import type { Queue, Task } from '../../jobs/queue.ts'
import type { Worker } from '../../jobs/worker.ts'
import { digestsOfListed, isListedForApproval } from '../../lifecycle/listed.ts'
import type { Sighting } from '../../lifecycle/sightings.ts'
import { sightingOf, withListing } from '../../lifecycle/sightings.ts'
import type { Reasons } from '../../lifecycle/watch.ts'
import {
  activeNoLaterThan,
  hasReason,
  listedApprovalsDueAt,
  NO_REASONS,
  nextListingAt,
  withoutReasons,
} from '../../lifecycle/watch.ts'
import { asHeaderValue, type PlatformClient } from '../../platform/client.ts'
import type { PendingTool } from '../../platform/listing.ts'
import type { Transaction } from '../../store/transaction.ts'
import { ApiError } from '../../support/errors.ts'
import { retryAfterOf } from '../../support/outgoing/answer.ts'
import { ThrottledLog } from '../../support/throttled-log.ts'
import type { ListedCalls } from './listed-calls.ts'
import { WatchRate } from './rate.ts'
import type { ReviewParts } from './review.ts'
import { reasonsOver } from './review.ts'
import type { Watch } from './watch.ts'
import { WATCH, WATCH_QUEUES } from './watch.ts'
import type { Watches } from './watches.ts'

export interface WatcherParts extends ReviewParts {
  readonly worker: Worker
  readonly tools: Tools
  readonly platform: PlatformClient
  readonly watches: Watches
  readonly listedCalls: ListedCalls
  readonly perSecond: number
  readonly log: Logger
}

/** What one turn of a watch found. */
interface Turn {
  readonly askedAt: number
  readonly over: Reasons
  readonly wasAnswered?: true
  /** Only if a listing succeeded. */
  readonly listed?: { readonly tools: readonly PendingTool[]; readonly seen: readonly Sighting[] }
}

/** Enough to keep up the rate while the platform takes this long to answer. */
const SLOW_ANSWER_SECONDS = 4

/** Serves the watches: each turn of a job asks the listing once, and starts the calls that no event has told of. */
export class Watcher implements Queue {
  readonly names = WATCH_QUEUES
  readonly concurrency: number
  readonly #parts: WatcherParts
  readonly #rate: WatchRate
  readonly #complaints: ThrottledLog

  constructor(parts: WatcherParts) {
    this.concurrency = parts.perSecond * SLOW_ANSWER_SECONDS
    this.#parts = parts
    this.#rate = new WatchRate(parts.database, parts.perSecond)
    this.#complaints = new ThrottledLog(parts.log, 'warn')
  }

  allowance(wanted: number): Promise<number> {
    return this.#rate.take(wanted)
  }

  begin(transaction: Transaction, job: Job): Task | undefined {
    const watch = transaction.guess(WATCH, job.payload)
    if (!watch) return void finish(transaction, job)
    const { database, worker } = this.#parts
    return async () => {
      const turn = await this.#takeTurn(job, watch, transaction.now)
      await worker.leases.persist(() =>
        database.transactEvenWhenFull(watch.id, (closing) => this.#close(closing, job, watch, turn)),
      )
    }
  }

  /** If the store fails meanwhile, the turn counts as one whose listing failed, and the next asks again. */
  async #takeTurn(job: Job, watch: Watch, askedAt: number): Promise<Turn> {
    try {
      const over = await reasonsOver(this.#parts, watch, askedAt)
      if (!hasReason(withoutReasons(watch.reasons, over))) return { askedAt, over }
      return await this.#ask(job, watch, { askedAt, over })
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      return { askedAt, over: NO_REASONS }
    }
  }

  async #ask(job: Job, watch: Watch, turn: Turn): Promise<Turn> {
    const { database, platform, tools, listedCalls } = this.#parts
    const { conversationKey, runId, sightings, reasons } = watch
    const userId = await lastUserOf(database, conversationKey)
    const listing = await platform.listPending(conversationKey, asHeaderValue(userId))
    if (listing.kind === 'failed') {
      this.#complaints.write('a watch could not ask what is pending', { reason: listing.reason })
      if (listing.answer?.status === 429) await this.#rate.pause(retryAfterOf(listing.answer))
      return turn
    }
    const recovered: Turn = { ...turn, wasAnswered: true, over: { ...turn.over, recoveredAt: reasons.recoveredAt } }
    if (listing.kind === 'unsupported') {
      this.#complaints.write('the platform refuses list-pending-client-tools, so tools run only on their events')
      return recovered
    }
    const ours = listing.tools.filter(({ id, name }) => id && name && tools.find(name))
    const seen: Sighting[] = []
    for (const tool of ours.filter((each) => !isListedForApproval(each))) {
      const sighting = sightingOf(sightings, digestsOfListed(tool), turn.askedAt)
      await listedCalls.take(job, { tool, sighting, conversationKey, runId, userId })
      seen.push(sighting)
    }
    return { ...recovered, listed: { tools: ours, seen } }
  }

  #close(transaction: Transaction, job: Job, begun: Watch, { askedAt, over, wasAnswered, listed }: Turn): void {
    const { database, watches, stallAfter } = this.#parts
    const { now } = transaction
    const watch = transaction.guess(WATCH, begun.id)
    if (!watch || !holds(transaction, job)) return void finish(transaction, job)
    const reasons = activeNoLaterThan(withoutReasons(watch.reasons, over), database.clock.latest())
    const learnt = listed && {
      sightings: withListing(watch.sightings, listed.seen, askedAt, now),
      listedApprovalsDueAt: listedApprovalsDueAt(listed.tools, (reasons.activeAt ?? 0) + stallAfter),
    }
    const answeredAt = wasAnswered ? now : watch.answeredAt
    const wasWoken = watch.reasons.activeAt !== begun.reasons.activeAt
    watches.save(
      transaction,
      { ...watch, ...learnt, reasons, answeredAt },
      wasWoken ? now : nextListingAt(reasons, askedAt),
    )
  }
}
