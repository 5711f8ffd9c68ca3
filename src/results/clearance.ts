import type { Calls } from '../calls/calls.ts'
import { onBehalfOf } from '../calls/conversations.ts'
import { namesakesOf } from '../calls/shared-ids.ts'
import { holds } from '../jobs/job.ts'
import type { SendVerdict } from '../lifecycle/send-result.ts'
import { judgeSending, mayBeOutdated } from '../lifecycle/send-result.ts'
import type { Submission } from '../lifecycle/submission.ts'
import { afterFindingAnotherCall, afterFindingNotPending, afterSetback } from '../lifecycle/submission.ts'
import type { PlatformClient } from '../platform/client.ts'
import type { Listing } from '../platform/listing.ts'
import type { Database } from '../store/database.ts'
import { timeOf } from '../store/ids.ts'
import { ApiError } from '../support/errors.ts'
import type { Answer, NoAnswer } from '../support/outgoing/answer.ts'
import type { Outgoing, Outgoings } from './outgoing.ts'

export type Transition = (submission: Submission, now: number) => Submission

export interface Cleared {
  /** The `X-On-Behalf-Of` to send. */
  readonly user: string | null
  /** The results that may not be sent now, with what becomes of each. */
  readonly heldBack: ReadonlyMap<Outgoing, Transition>
  /** The platform's answer, where it is a failed listing that holds them back. */
  readonly answer?: Answer | NoAnswer
}

const TRANSITIONS: Record<SendVerdict, Transition | undefined> = {
  send: undefined,
  wait: (submission, now) => afterSetback(submission, 'the platform still lists an earlier call with this id', now),
  'not pending': afterFindingNotPending,
  superseded: afterFindingAnotherCall,
}

function holdingAll(outgoings: Outgoings, reason: string, answer?: Answer | NoAnswer): Cleared {
  const setback: Transition = (submission, now) => afterSetback(submission, reason, now)
  return { user: null, heldBack: new Map(outgoings.map((outgoing) => [outgoing, setback])), answer }
}

/** Makes sure that results will reach their own calls, by asking the listing where there is any doubt. */
export class Clearance {
  readonly #database: Database
  readonly #calls: Calls

  constructor(database: Database, calls: Calls) {
    this.#database = database
    this.#calls = calls
  }

  async check(platform: PlatformClient | undefined, outgoings: Outgoings): Promise<Cleared> {
    if (!platform) return holdingAll(outgoings, 'UPSTREAM_URL is not set')
    try {
      return await this.#check(platform, outgoings)
    } catch (error) {
      if (error instanceof ApiError) return holdingAll(outgoings, error.message)
      throw error
    }
  }

  async #check(platform: PlatformClient, outgoings: Outgoings): Promise<Cleared> {
    const [{ call, submission }, ...others] = outgoings
    const user =
      submission.onBehalfOf ?? (await onBehalfOf(this.#database, [call, ...others.map((other) => other.call)]))
    const heldBack = new Map<Outgoing, Transition>()
    const inDoubt = await Promise.all(outgoings.map((outgoing) => this.#isInDoubt(outgoing)))
    if (!inDoubt.includes(true)) return { user, heldBack }

    const listing = await platform.listPending(call.conversationKey, user)
    if (listing.kind === 'failed')
      return holdingAll(outgoings, `listing what is pending: ${listing.reason}`, listing.answer)
    await Promise.all(
      outgoings.map(async (outgoing) => {
        const transition = await this.#judge(outgoing, listing)
        if (transition) heldBack.set(outgoing, transition)
      }),
    )
    return { user, heldBack }
  }

  async #isInDoubt({ call, submission }: Outgoing): Promise<boolean> {
    if (mayBeOutdated(call, submission, timeOf(call.key), Date.now())) return true
    return (
      call.sharesId &&
      this.#calls.update(call.key, async (transaction) => (await namesakesOf(transaction, call)).newer.length > 0)
    )
  }

  /** By the call as it is now: it may have ended, or the job been taken over, while the platform was being asked. */
  #judge({ job, submission: queued }: Outgoing, listing: Listing): Promise<Transition | undefined> {
    return this.#calls.update(job.payload, async (transaction, call) => {
      const submission = call?.submission
      const isStillQueued = submission?.state === 'queued' && submission.queuedAt === queued.queuedAt
      if (!call || !isStillQueued || !holds(transaction, job)) return (unchanged: Submission) => unchanged
      return TRANSITIONS[judgeSending(call, submission, listing, await namesakesOf(transaction, call))]
    })
  }
}
