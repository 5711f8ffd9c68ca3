// A call is its events and its result. Whatever else it shows follows from those, whichever came first.

import { digest } from '../support/json/equality.ts'
import { EMPTY_OBJECT } from '../support/json/values.ts'
import type { Fingerprint } from '../support/masking/fingerprints.ts'
import { argumentsIn, type CallEvent, haveSameArguments } from './event.ts'
import type { Execution } from './execution.ts'
import { afterCallEnded, afterResultArrived, isInHand } from './execution.ts'
import type { Comparable, Seal } from './seal.ts'
import { sealOf } from './seal.ts'
import { afterEnding, type Submission } from './submission.ts'
import { type Anomaly, phaseOf, type Status } from './vocabulary.ts'

export const MAX_CONFLICTING_EVENTS = 8

/** Whom an event or a result is about. */
export interface Subject {
  readonly conversationKey: string | null
  readonly toolCallId: string
  readonly toolName: string | null
  readonly runId: string | null
  readonly userId: string | null
}

export interface Masking {
  /** Of the values that were masked. */
  readonly fingerprints: readonly Fingerprint[]
  /** That of `listedArguments`, if those were masked. */
  readonly listedSeal: Seal | null
  /** What the tool runs with, for as long as its execution is open. */
  readonly realArguments: string | null
}

export interface Erased {
  /** For sealing the events that are yet to come. */
  readonly key: string
  /** How the index of shared ids spelled its scopes, which its digested names no longer give. */
  readonly scopes: readonly [ofItsRun: string, ofAnyRun: string, ofAnyName: string]
}

export interface Call extends Subject {
  readonly key: string
  /** In order of arrival. The first of each phase stands; the others are conflicts. */
  readonly events: readonly CallEvent[]
  /** The arguments as the platform listed them: until an event comes, or for good if the tool runs with them. */
  readonly listedArguments: string | null
  readonly submission: Submission | null
  /** Null unless toolhook runs it. */
  readonly execution: Execution | null
  /** Set once something in it has been masked. */
  readonly masking: Masking | null
  /** Set on the marker that stays of an erased call, so that its events are still known as duplicates. */
  readonly erased: Erased | null
  readonly changedAt: number
  /** Whether it began on the word of the platform's listing. Then it may be just like an earlier call. */
  readonly wasListed: boolean
  /** Whether its run is only that of the conversation's last message, so that an event with any run may join it. */
  readonly isRunGuessed: boolean
  /** Whether someone has said that its end will never come. */
  readonly isDismissed: boolean
  /** Whether `call.overdue` has happened. */
  readonly wasOverdue: boolean
  /** Whether another call in its conversation has had the same id. */
  readonly sharesId: boolean
  /** Whether the statistics show its tool by name. */
  readonly countsByName: boolean
  /** The format in which it was last stored, which says what indexes it is in. */
  readonly format: 1 | 2
}

export function newCall(key: string, subject: Subject, sharesId: boolean, now: number): Call {
  return {
    key,
    conversationKey: subject.conversationKey,
    toolCallId: subject.toolCallId,
    toolName: subject.toolName,
    runId: subject.runId,
    userId: subject.userId,
    events: [],
    listedArguments: null,
    submission: null,
    execution: null,
    masking: null,
    erased: null,
    changedAt: now,
    wasListed: false,
    isRunGuessed: false,
    isDismissed: false,
    wasOverdue: false,
    sharesId,
    countsByName: false,
    format: 2,
  }
}

export const isTerminal = (event: CallEvent): boolean => phaseOf(event.status) === 'terminal'
const isPreTerminal = (event: CallEvent): boolean => !isTerminal(event)

export function openingOf(call: Call): CallEvent | undefined {
  return call.events.find(isPreTerminal)
}

export function endingOf(call: Call): CallEvent | undefined {
  return call.events.find(isTerminal)
}

export function statusOf(call: Call): Status {
  return (endingOf(call) ?? openingOf(call))?.status ?? 'PENDING'
}

/** The event whose arguments are the call's. */
export function argumentSourceOf(call: Call): CallEvent | undefined {
  return openingOf(call) ?? endingOf(call)
}

/** None, where the listing's arguments stand. */
function eventWithArguments(call: Call): CallEvent | undefined {
  return call.execution?.argumentsFrom === 'listing' ? undefined : argumentSourceOf(call)
}

export function argumentsOf(call: Call): string {
  const source = eventWithArguments(call)
  return source ? argumentsIn(source) : (call.listedArguments ?? EMPTY_OBJECT)
}

export function realArgumentsOf(call: Call): string {
  return call.masking?.realArguments ?? argumentsOf(call)
}

/** Not so if they were masked while the call had no run to keep them for. */
export function hasRealArguments(call: Call): boolean {
  const { seal } = eventWithArguments(call) ?? listedArgumentsToCompare(call)
  return !seal || sealOf(seal.key, realArgumentsOf(call)).exact === seal.exact
}

export function listedArgumentsToCompare({ listedArguments, masking }: Call): Comparable {
  return { text: listedArguments ?? EMPTY_OBJECT, seal: (listedArguments !== null && masking?.listedSeal) || null }
}

/** The key of its seals, if it has any that its indexes use. */
export function sealKeyOf(call: Call): string | undefined {
  return (call.events.find(({ seal }) => seal)?.seal ?? call.masking?.listedSeal)?.key
}

/** An id, a name or a run as this call would hold it: an erased one has only digests. */
export function asHeldBy<Text extends string | null>({ erased }: Pick<Call, 'erased'>, text: Text): Text {
  return erased && text !== null ? (digest(JSON.stringify(text)) as Text) : text
}

export function isClientTool(call: Call): boolean {
  return Boolean(call.execution || openingOf(call)?.isClientTool || endingOf(call)?.isClientTool)
}

/** Whether a person has yet to decide about it: here, or as far as is known on the platform. */
export function awaitsApproval(call: Call): boolean {
  if (call.execution) return call.execution.state === 'held'
  return statusOf(call) === 'REQUIRES_CONFIRMATION' && !call.isDismissed
}

/** When that decision is due. */
export function decisionDueAt(call: Call): number | null {
  return call.execution?.decideBy ?? deadlineOf(call)
}

export function deadlineOf(call: Call): number | null {
  const opening = openingOf(call)
  return opening?.status === 'REQUIRES_CONFIRMATION' ? opening.deadline : null
}

/** The pre-terminal event of a call that has not ended. */
export function awaitedSince(call: Call): CallEvent | undefined {
  return endingOf(call) ? undefined : openingOf(call)
}

/** What makes an open call overdue: its approval deadline, or else STALL_AFTER from the receipt of its first event. */
export function timerOf(call: Call): { readonly kind: 'deadline' | 'stall'; readonly from: number } | undefined {
  const opening = call.isDismissed ? undefined : awaitedSince(call)
  const deadline = deadlineOf(call)
  return (
    opening && (deadline === null ? { kind: 'stall', from: opening.receivedAt } : { kind: 'deadline', from: deadline })
  )
}

export function isOverdue(call: Call, now: number, stallAfter: number): boolean {
  const timer = timerOf(call)
  return timer !== undefined && (call.wasOverdue || now >= timer.from + (timer.kind === 'stall' ? stallAfter : 0))
}

/** When RETENTION starts to count; never, while a result is queued or a run is in hand. */
export function idleSince(call: Call): number | undefined {
  const isBusy = call.submission?.state === 'queued' || (call.execution && isInHand(call.execution))
  return isBusy ? undefined : Math.max(call.changedAt, deadlineOf(call) ?? 0)
}

/** About how much text it holds. */
export function sizeOf({ events, submission, listedArguments, masking }: Call): number {
  return events.reduce(
    (size, { body }) => size + body.length,
    [submission?.text, submission?.masked?.realText, listedArguments, masking?.realArguments].reduce(
      (size: number, text) => size + (text?.length ?? 0),
      0,
    ),
  )
}

export function conflictCountOf(call: Call): number {
  return call.events.length - (openingOf(call) ? 1 : 0) - (endingOf(call) ? 1 : 0)
}

export function anomaliesOf(call: Call): Anomaly[] {
  const { submission } = call
  const opening = openingOf(call)
  const ending = endingOf(call)
  const anomalies: Anomaly[] = []
  if (call.conversationKey === null) anomalies.push('no_conversation')
  if (ending && !opening) anomalies.push('missing_pre_terminal')
  if (conflictCountOf(call) > 0) anomalies.push('conflicting_events')
  if (opening && ending?.argumentsSpan && !haveSameArguments(opening, ending)) anomalies.push('arguments_changed')
  if (ending && submission?.state === 'delivered' && ending.status !== submission.expectedStatus)
    anomalies.push('unexpected_outcome')
  return anomalies
}

/** Adds the first event of its phase. Where the two events disagree on the user, the pre-terminal one is right. */
export function withEvent(call: Call, subject: Subject, event: CallEvent, now: number): Call {
  const ends = isTerminal(event)
  return {
    ...call,
    runId: call.isRunGuessed ? (subject.runId ?? call.runId) : (call.runId ?? subject.runId),
    isRunGuessed: call.isRunGuessed && subject.runId === null,
    userId: ends && openingOf(call) ? (call.userId ?? subject.userId) : (subject.userId ?? call.userId),
    events: [...call.events, event],
    ...(call.execution?.argumentsFrom !== 'listing' && {
      listedArguments: null,
      masking: call.masking && { ...call.masking, listedSeal: null },
    }),
    execution: ends && call.execution ? afterCallEnded(call.execution, event.status) : call.execution,
    submission: ends && call.submission ? afterEnding(call.submission, event) : call.submission,
    changedAt: now,
  }
}

export function withConflict(call: Call, event: CallEvent, now: number): Call {
  return { ...call, events: [...call.events, event], changedAt: now }
}

export function withSubmission(call: Call, submission: Submission, now: number): Call {
  if (submission === call.submission) return call
  return {
    ...call,
    submission,
    execution: call.execution && afterResultArrived(call.execution, submission),
    changedAt: now,
  }
}

export function withExecution(call: Call, execution: Execution, now: number): Call {
  return execution === call.execution ? call : { ...call, execution, changedAt: now }
}

/** Nothing unless it is overdue, and nobody can still decide about it here. */
export function dismissed(call: Call, now: number, stallAfter: number): Call | undefined {
  if (!isOverdue(call, now, stallAfter) || call.execution?.state === 'held') return undefined
  return { ...call, isDismissed: true, wasOverdue: false, changedAt: now }
}
