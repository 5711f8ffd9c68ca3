import type { Calls } from '../calls/calls.ts'
import { beginCall, candidates, firstIdFor } from '../calls/shared-ids.ts'
import type { Worker } from '../jobs/worker.ts'
import { type Call, withSubmission } from '../lifecycle/call.ts'
import { findListed, mayBeForNewCall, placeResult, type ResultPlacement } from '../lifecycle/place-result.ts'
import { queue } from '../lifecycle/submission.ts'
import type { PendingTool, PlatformClient } from '../platform/client.ts'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { ApiError } from '../support/errors.ts'
import { forwardOrder, type Outgoing, onBehalfOf } from './outgoing.ts'
import type { SubmittedResult } from './read-request.ts'

/** What became of one result of a request. */
export interface Taken extends SubmittedResult {
  readonly verdict: 'new' | 'repeat' | 'call_finished' | 'already_submitted'
  readonly call: Call
  /** Set when it is new. */
  readonly outgoing?: Outgoing
}

/** The platform's answer, and the calls that toolhook was unsure of before it asked. It says nothing of others. */
interface Inquiry {
  readonly about: ReadonlySet<string>
  readonly tools: readonly PendingTool[]
}

interface Placed extends SubmittedResult {
  readonly placement: ResultPlacement
  /** An earlier call with this id, whose user a new call keeps. */
  readonly earlier: Call | undefined
  readonly listed?: PendingTool
}

type Decision = { readonly unsure: Call[] } | { readonly refusal: ApiError } | { readonly taken: Taken[] }

const MAX_INQUIRIES = 3

/** Checks a request whole, then stores it whole. */
export class Intake {
  readonly #database: Database
  readonly #calls: Calls
  readonly #worker: Worker

  constructor(database: Database, calls: Calls, worker: Worker) {
    this.#database = database
    this.#calls = calls
    this.#worker = worker
  }

  async take(platform: PlatformClient, results: readonly SubmittedResult[]): Promise<Taken[]> {
    const [{ subject, result }] = results as [SubmittedResult]
    let inquiry: Inquiry = { about: new Set(), tools: [] }
    for (let inquiries = 0; ; inquiries++) {
      const decision = await this.#database.transact(firstIdFor(subject), (transaction) =>
        this.#decide(transaction, results, inquiry),
      )
      if ('taken' in decision) return decision.taken
      if ('refusal' in decision) throw decision.refusal
      if (inquiries === MAX_INQUIRIES) throw new ApiError('overloaded', 'these calls keep changing; try again')
      const listing = await platform.listPending(
        subject.conversationKey,
        onBehalfOf(result.onBehalfOf, decision.unsure),
      )
      if (listing.kind === 'failed')
        throw new ApiError('upstream_unavailable', `the platform did not say what is pending: ${listing.reason}`)
      const tools = listing.kind === 'listed' ? listing.tools : []
      inquiry = { about: new Set(decision.unsure.map(({ key }) => key)), tools }
    }
  }

  async #decide(transaction: Transaction, results: readonly SubmittedResult[], inquiry: Inquiry): Promise<Decision> {
    const placed = await Promise.all(results.map((submitted) => this.#place(transaction, submitted, inquiry)))
    const unsure = placed.flatMap(({ placement }) => (mayBeForNewCall(placement) && placement.call) || [])
    if (unsure.some(({ key }) => !inquiry.about.has(key))) return { unsure }

    for (const [n, { placement, listed }] of placed.entries()) {
      if (placement.verdict !== 'tool_name_mismatch' || listed) continue
      const message = `results[${n}].toolName differs from the name of the open call with this id`
      return { refusal: new ApiError('tool_name_mismatch', `${message}, ${JSON.stringify(placement.call.toolName)}`) }
    }
    return { taken: placed.map((each) => this.#store(transaction, each)) }
  }

  async #place(transaction: Transaction, { subject, result }: SubmittedResult, inquiry: Inquiry): Promise<Placed> {
    const known = await candidates(transaction, firstIdFor(subject), subject)
    const placement = placeResult(known, subject, result)
    const listed = mayBeForNewCall(placement) ? findListed(inquiry.tools, subject) : undefined
    return { subject, result, placement, earlier: placement.call ?? known.at(-1), listed }
  }

  #store(transaction: Transaction, { subject, result, placement, earlier, listed }: Placed): Taken {
    const { verdict } = placement
    if (!listed && (verdict === 'repeat' || verdict === 'call_finished' || verdict === 'already_submitted'))
      return { subject, result, verdict, call: placement.call }

    const found =
      verdict === 'new'
        ? placement.call
        : { ...beginCall(transaction, firstIdFor(subject), subject), listedArguments: listed?.argumentsJson ?? null }
    const submission = queue(result, transaction.now, found.submission)
    const named = { ...found, runId: found.runId ?? subject.runId, userId: earlier?.userId ?? found.userId }
    const call = withSubmission(named, submission, transaction.now)
    this.#calls.save(transaction, call)
    const job = this.#worker.scheduleLeased(transaction, forwardOrder(call))
    return { subject, result, verdict: 'new', call, outgoing: { call, submission, job } }
  }
}
