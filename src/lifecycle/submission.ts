// A result's way to the platform, as transitions between its six states.

import { locate, spanOfChild, textOf } from '../support/json/scan.ts'
import { EMPTY_OBJECT, isEmptyObject } from '../support/json/values.ts'
import { isSuccess, isTransient } from '../support/outgoing/statuses.ts'
import { HOUR } from '../support/units.ts'
import { type CallEvent, jsonAt } from './event.ts'
import type { Comparable, Seal } from './seal.ts'
import { isSameValue } from './seal.ts'
import type { ExpectedStatus, SubmissionState } from './vocabulary.ts'

const GIVE_UP_AFTER_MS = HOUR
const STEPS_REMEMBERED = 10

/** What the caller gave. */
export interface Result {
  /** The ClientToolResult, as it goes to the platform. */
  readonly text: string
  readonly expectedStatus: ExpectedStatus
  /** The request's fields that toolhook does not know, as text to be put into an object. */
  readonly otherFields: string
  readonly onBehalfOf: string | null
  /** Why the tool failed. It is shown on the call, and never sent. */
  readonly handlerFailure: string | null
  /** A client names its call only by id, which is the newest. The other two are for one call, which may not be. */
  readonly source: 'client' | 'key' | 'handler'
  /** Set once `text` is masked. The real text stays for as long as it may be sent. */
  readonly masked: { readonly seal: Seal; readonly realText: string | null } | null
}

export interface Submission extends Result {
  readonly state: SubmissionState
  /** Also tells it from an earlier submission for the same call. */
  readonly queuedAt: number
  /** When it was first queued. Retry keeps this, and another result does not. */
  readonly takenAt: number
  /** Set when an attempt leaves it unclear whether the platform still waits for it. */
  readonly recheck: 'may-be-applied' | 'batch-refused' | null
  readonly attempts: number
  readonly lastError: string | null
  readonly history: readonly (readonly [at: number, outcome: string])[]
}

export interface Attempt {
  /** Undefined when no answer came. */
  readonly status: number | undefined
  readonly mayHaveArrived: boolean
  readonly carriedSeveral: boolean
  readonly summary: string
  /** The start of the platform's refusal. */
  readonly detail: string
}

export function fieldOf({ text }: Pick<Result, 'text'>, name: 'resultJson' | 'error'): string | null {
  const span = spanOfChild(locate(text), name)
  const json = span ? textOf(text, span) : 'null'
  return json === 'null' ? null : json
}

export function textToSend({ text, masked }: Result): string {
  return masked?.realText ?? text
}

export function resultToCompare(result: Result): Comparable {
  return { text: fieldOf(result, 'resultJson') ?? EMPTY_OBJECT, seal: result.masked?.seal ?? null }
}

/** A result that toolhook itself words. `resultJson` is null for an empty one. */
export function resultFor(
  { toolCallId, toolName }: { readonly toolCallId: string; readonly toolName: string | null },
  resultJson: string | null,
  handlerFailure: string | null,
  source: Result['source'],
): Result {
  const names = JSON.stringify({ toolCallId, toolName })
  return {
    text: resultJson === null ? names : `${names.slice(0, -1)},"resultJson":${resultJson}}`,
    expectedStatus: resultJson === null ? 'FAILED' : 'COMPLETED',
    otherFields: '',
    onBehalfOf: null,
    handlerFailure,
    source,
    masked: null,
  }
}

export function queue(result: Result, now: number, previous: Submission | null): Submission {
  const queuedAt = Math.max(now, (previous?.queuedAt ?? 0) + 1)
  const { text, expectedStatus, otherFields, onBehalfOf, handlerFailure, source, masked } = result
  return {
    text,
    expectedStatus,
    otherFields,
    onBehalfOf,
    handlerFailure,
    source,
    masked,
    state: 'queued',
    queuedAt,
    takenAt: queuedAt,
    recheck: null,
    attempts: 0,
    lastError: null,
    history: [],
  }
}

export function isGivenUp({ state }: Submission): boolean {
  return state === 'rejected' || state === 'failed'
}

export function isUndelivered(submission: Submission): boolean {
  return isGivenUp(submission) || submission.state === 'superseded'
}

export function isUnsettled({ state }: Submission): boolean {
  return state === 'queued' || state === 'unconfirmed'
}

export function givesUpAt({ queuedAt }: Submission): number {
  return queuedAt + GIVE_UP_AFTER_MS
}

export function requeue(submission: Submission, now: number): Submission {
  const { takenAt, attempts, lastError, history, recheck } = submission
  const kept = { takenAt, attempts, lastError, history, recheck: recheck === 'may-be-applied' ? recheck : null }
  return { ...queue(submission, now, submission), ...kept }
}

function noting(submission: Submission, outcome: string, now: number): Submission {
  return { ...submission, history: [...submission.history, [now, outcome] as const].slice(-STEPS_REMEMBERED) }
}

export function afterAttempt(before: Submission, attempt: Attempt, now: number): Submission {
  const { status, summary, detail } = attempt
  const counted = { ...noting(before, summary, now), attempts: before.attempts + 1 }
  if (status !== undefined && isSuccess(status)) {
    // An empty result that stands in for a refused one keeps the refusal.
    return {
      ...counted,
      state: 'delivered',
      lastError: before.source === 'handler' && before.expectedStatus === 'FAILED' ? before.lastError : null,
    }
  }
  const failed = { ...counted, lastError: detail ? `${summary}: ${detail}` : summary }
  if (before.state !== 'queued') return failed
  if (status === undefined ? attempt.mayHaveArrived : status >= 500) return { ...failed, recheck: 'may-be-applied' }
  if (status === undefined || status === 401 || isTransient(status)) return failed
  if (status === 410 && attempt.carriedSeveral) return { ...failed, recheck: 'batch-refused' }
  const mayBeOurOwnEcho = before.recheck === 'may-be-applied' && (status === 400 || status === 410)
  return { ...failed, state: mayBeOurOwnEcho ? 'unconfirmed' : 'rejected' }
}

/** Whoever held the job died or lost it, perhaps in mid-request. */
export function afterInterruption(submission: Submission): Submission {
  return submission.state === 'queued' ? { ...submission, recheck: 'may-be-applied' } : submission
}

export function afterSetback(submission: Submission, reason: string, now: number): Submission {
  return { ...noting(submission, reason, now), lastError: reason }
}

export function afterFindingNotPending(submission: Submission, now: number): Submission {
  if (submission.state !== 'queued') return submission
  const state = submission.recheck === 'batch-refused' ? 'rejected' : 'unconfirmed'
  return { ...noting(submission, 'the platform no longer lists the call as pending', now), state }
}

export function afterFindingAnotherCall(submission: Submission, now: number): Submission {
  if (submission.state !== 'queued') return submission
  return { ...noting(submission, 'not sent, as a later call has this id', now), state: 'superseded' }
}

export function afterWaiting(submission: Submission, now: number): Submission {
  return isUnsettled(submission) && now >= givesUpAt(submission) ? { ...submission, state: 'failed' } : submission
}

export function afterEnding(submission: Submission, ending: CallEvent): Submission {
  if (!isUnsettled(submission) && submission.state !== 'failed') return submission
  const recorded = jsonAt(ending, ending.resultSpan)
  const isOurs =
    ending.status === submission.expectedStatus &&
    (recorded === null ||
      isEmptyObject(recorded) ||
      isSameValue({ text: recorded, seal: null }, resultToCompare(submission), 'asDoubles'))
  return { ...submission, state: isOurs ? 'delivered' : 'superseded' }
}
