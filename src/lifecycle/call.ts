// A call is its events and its result. Whatever else it shows follows from those, whichever came first.
import { EMPTY_OBJECT } from '../support/json/values.ts'
import { argumentsIn, type CallEvent, haveSameArguments } from './event.ts'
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

export interface Call extends Subject {
  readonly key: string
  /** In order of arrival. The first of each phase stands; the others are conflicts. */
  readonly events: readonly CallEvent[]
  /** The arguments of a call that the platform listed as pending before any event announced it. */
  readonly listedArguments: string | null
  readonly submission: Submission | null
  readonly changedAt: number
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
    changedAt: now,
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

export function argumentsOf(call: Call): string {
  const source = argumentSourceOf(call)
  return source ? argumentsIn(source) : (call.listedArguments ?? EMPTY_OBJECT)
}

export function isClientTool(call: Call): boolean {
  return Boolean(openingOf(call)?.isClientTool || endingOf(call)?.isClientTool)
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
  const opening = awaitedSince(call)
  const deadline = deadlineOf(call)
  return (
    opening && (deadline === null ? { kind: 'stall', from: opening.receivedAt } : { kind: 'deadline', from: deadline })
  )
}

export function isOverdue(call: Call, now: number, stallAfter: number): boolean {
  const timer = timerOf(call)
  return timer !== undefined && (call.wasOverdue || now >= timer.from + (timer.kind === 'stall' ? stallAfter : 0))
}

/** When RETENTION starts to count; never, while a result is queued. */
export function idleSince(call: Call): number | undefined {
  return call.submission?.state === 'queued' ? undefined : Math.max(call.changedAt, deadlineOf(call) ?? 0)
}

/** About how much text it holds. */
export function sizeOf({ events, submission, listedArguments }: Call): number {
  return events.reduce(
    (size, { body }) => size + body.length,
    (submission?.text.length ?? 0) + (listedArguments?.length ?? 0),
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
    runId: call.runId ?? subject.runId,
    userId: ends && openingOf(call) ? (call.userId ?? subject.userId) : (subject.userId ?? call.userId),
    events: [...call.events, event],
    listedArguments: null,
    submission: ends && call.submission ? afterEnding(call.submission, event) : call.submission,
    changedAt: now,
  }
}

export function withConflict(call: Call, event: CallEvent, now: number): Call {
  return { ...call, events: [...call.events, event], changedAt: now }
}

export function withSubmission(call: Call, submission: Submission, now: number): Call {
  return submission === call.submission ? call : { ...call, submission, changedAt: now }
}
