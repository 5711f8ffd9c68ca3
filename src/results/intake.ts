import { firstIdFor } from '../calls/call-ids.ts'
import { type Calls, noSuchCall } from '../calls/calls.ts'
import { onBehalfOf, rememberUser } from '../calls/conversations.ts'
import { beginCall, candidates } from '../calls/shared-ids.ts'
import type { Worker } from '../jobs/worker.ts'
import type { Call, Subject } from '../lifecycle/call.ts'
import { withSubmission } from '../lifecycle/call.ts'
import { isWithHandler } from '../lifecycle/execution.ts'
import { isListed } from '../lifecycle/listed.ts'
import type { ResultPlacement } from '../lifecycle/place-result.ts'
import { findListed, mayBeForNewCall, placeResult, SEARCHES_FOR_RESULT, verdictOn } from '../lifecycle/place-result.ts'
import type { Result } from '../lifecycle/submission.ts'
import { queue } from '../lifecycle/submission.ts'
import { type PlatformClient, userIn } from '../platform/client.ts'
import type { PendingTool } from '../platform/listing.ts'
import type { Database, Work } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { ApiError } from '../support/errors.ts'
import type { Idempotency } from './idempotency.ts'
import { recall, remember } from './idempotency.ts'
import { forwardOrder, outgoingOf } from './outgoing.ts'
import type { SubmittedResult } from './read-request.ts'
import type { Taken } from './taken.ts'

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

const MAX_INQUIRIES = 3

/** Checks a request whole, then stores it whole. Each new result is stored with the lease to send it. */
export class Intake {
  readonly #database: Database
  readonly #calls: Calls
  readonly #worker: Worker

  constructor(database: Database, calls: Calls, worker: Worker) {
    this.#database = database
    this.#calls = calls
    this.#worker = worker
  }

  /** For results that name their calls as the platform does. */
  async take(
    platform: PlatformClient,
    results: readonly SubmittedResult[],
    idempotency?: Idempotency,
  ): Promise<Taken[]> {
    const [{ subject, result }] = results as [SubmittedResult]
    let inquiry: Inquiry = { about: new Set(), tools: [] }
    for (let inquiries = 0; ; inquiries++) {
      const decision = await this.#transact(subject, idempotency, (transaction) =>
        this.#decide(transaction, results, inquiry),
      )
      if (Array.isArray(decision)) return decision
      if (inquiries === MAX_INQUIRIES) throw new ApiError('overloaded', 'these calls keep changing; try again')
      const user = result.onBehalfOf ?? (await onBehalfOf(this.#database, [subject, ...decision.unsure]))
      const listing = await platform.listPending(subject.conversationKey, user)
      if (listing.kind === 'failed')
        throw new ApiError('upstream_unavailable', `the platform did not say what is pending: ${listing.reason}`)
      inquiry = {
        about: new Set(decision.unsure.map(({ key }) => key)),
        tools: listing.kind === 'listed' ? listing.tools : [],
      }
    }
  }

  /** For the result of exactly this call. */
  takeFor(known: Call, result: Result, idempotency?: Idempotency): Promise<Taken[]> {
    return this.#transact<never>(known, idempotency, (transaction) => {
      const call = this.#calls.guess(transaction, known.key)
      if (!call) return noSuchCall()
      const verdict = call.submission?.state === 'superseded' ? 'call_finished' : verdictOn(call, result)
      if (verdict !== 'new') return [{ verdict, call, expectedStatus: result.expectedStatus }]
      const isCallback = call.execution !== null && isWithHandler(call.execution)
      return [this.#queue(transaction, call, isCallback ? { ...result, source: 'handler' } : result)]
    })
  }

  async #transact<Other>(
    subject: Subject,
    idempotency: Idempotency | undefined,
    work: Work<Taken[] | ApiError | Other>,
  ): Promise<Taken[] | Other> {
    const decision = await this.#database.transact(firstIdFor(subject), async (transaction) => {
      const decided =
        (idempotency && (await recall(transaction, this.#calls, idempotency))) ?? (await work(transaction))
      if (idempotency && Array.isArray(decided)) remember(transaction, idempotency, decided)
      return decided
    })
    if (decision instanceof ApiError) throw decision
    return decision
  }

  async #decide(
    transaction: Transaction,
    results: readonly SubmittedResult[],
    inquiry: Inquiry,
  ): Promise<Taken[] | ApiError | { unsure: Call[] }> {
    const placed = await Promise.all(results.map((submitted) => this.#place(transaction, submitted, inquiry)))
    const unsure = placed.flatMap(({ placement }) => (mayBeForNewCall(placement) && placement.call) || [])
    if (unsure.some(({ key }) => !inquiry.about.has(key))) return { unsure }

    for (const [n, { placement, listed }] of placed.entries()) {
      if (placement.verdict !== 'tool_name_mismatch' || listed) continue
      const message = `results[${n}].toolName differs from the name of the open call with this id`
      return new ApiError('tool_name_mismatch', `${message}, ${JSON.stringify(placement.call.toolName)}`)
    }
    return placed.map((each) => this.#store(transaction, each))
  }

  async #place(transaction: Transaction, { subject, result }: SubmittedResult, inquiry: Inquiry): Promise<Placed> {
    const known = await candidates(transaction, firstIdFor(subject), subject, SEARCHES_FOR_RESULT)
    const placement = placeResult(known, subject, result)
    const isOfErasedCall = placement.call?.erased && isListed(placement.call, inquiry.tools)
    const listed = mayBeForNewCall(placement) && !isOfErasedCall ? findListed(inquiry.tools, subject) : undefined
    return { subject, result, placement, earlier: placement.call ?? known.at(-1), listed }
  }

  #store(transaction: Transaction, { subject, result, placement, earlier, listed }: Placed): Taken {
    const { verdict } = placement
    if (!listed && (verdict === 'repeat' || verdict === 'call_finished' || verdict === 'already_submitted'))
      // An erased call has only a digest of its id.
      return {
        verdict,
        call: { ...placement.call, toolCallId: subject.toolCallId },
        expectedStatus: result.expectedStatus,
      }

    const found =
      verdict === 'new'
        ? placement.call
        : {
            ...beginCall(transaction, firstIdFor(subject), subject),
            listedArguments: listed?.argumentsJson ?? null,
            wasListed: listed !== undefined,
          }
    return this.#queue(
      transaction,
      { ...found, runId: found.runId ?? subject.runId, userId: earlier?.userId ?? found.userId ?? subject.userId },
      result,
    )
  }

  #queue(transaction: Transaction, found: Call, result: Result): Taken {
    const { now } = transaction
    const call = this.#calls.save(transaction, withSubmission(found, queue(result, now, found.submission), now))
    const named = userIn(result.onBehalfOf)
    if (named && named !== call.userId && call.conversationKey) rememberUser(transaction, call.conversationKey, named)
    const job = this.#worker.scheduleLeased(transaction, forwardOrder(call))
    return { verdict: 'new', call, expectedStatus: result.expectedStatus, outgoing: outgoingOf(call, job) }
  }
}
