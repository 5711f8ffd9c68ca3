// A call as a record. The head is a list, with times as offsets from the key's, because there are millions of them.
// A new field goes at the end of its list, where older records lack it.

import type { Call, Erased } from '../lifecycle/call.ts'
import type { Arrival, CallEvent, Digests, Headers } from '../lifecycle/event.ts'
import type { Execution } from '../lifecycle/execution.ts'
import type { Seal } from '../lifecycle/seal.ts'
import type { Submission } from '../lifecycle/submission.ts'
import type { EventStatus } from '../platform/wire.ts'
import { APPROVAL_EVENT, COMPLETED_EVENT, STARTED_EVENT } from '../platform/wire.ts'
import type { Content } from '../store/contract.ts'
import { POSITION_WIDTH, timeOf } from '../store/ids.ts'
import type { Span } from '../support/json/scan.ts'
import type { Fingerprint } from '../support/masking/fingerprints.ts'

// These two are stored by index, so they may grow only at their ends.
const NAMES = [STARTED_EVENT, APPROVAL_EVENT, COMPLETED_EVENT]
const STATUSES: EventStatus[] = ['EXECUTING', 'REQUIRES_CONFIRMATION', 'COMPLETED', 'FAILED', 'CANCELLED', 'TIMED_OUT']

const WAS_OVERDUE = 1
const SHARES_ID = 2
const COUNTS_BY_NAME = 4
const FORMAT_2 = 8
const WAS_LISTED = 16
const IS_RUN_GUESSED = 32
const IS_DISMISSED = 64

/** Null takes four characters, and 0 one. */
type Or0<Value> = Value | 0

/** Format 1 has the headers alone. */
type PackedArrival = Headers | [headers: Headers, batch: Arrival['batch'], replayedAs: Arrival['replayedAs']]

type PackedEvent = [
  name: number | string,
  id: Or0<string>,
  receivedAt: number,
  occurredAt: number,
  status: number,
  serverId: Or0<string>,
  isClientTool: number,
  deadline: number | null,
  executionTimeMs: Or0<string>,
  toolCallSpan: Span,
  argumentsSpan: Or0<Span>,
  resultSpan: Or0<Span>,
  endReasonSpan: Or0<Span>,
  arrival: Or0<PackedArrival>,
  digests: Or0<Digests>,
  seal?: Or0<Seal>,
]

type PackedSubmission = [
  expectedStatus: Submission['expectedStatus'],
  otherFields: string,
  onBehalfOf: Or0<string>,
  handlerFailure: Or0<string>,
  state: Submission['state'],
  queuedAt: number,
  recheck: Submission['recheck'],
  attempts: number,
  lastError: Or0<string>,
  history: Submission['history'],
  source?: Submission['source'],
  seal?: Or0<Seal>,
  takenAt?: number,
]

type Head = [
  position: string,
  conversationKey: Or0<string>,
  toolCallId: string,
  toolName: Or0<string>,
  runId: Or0<string>,
  userId: Or0<string>,
  changedAt: number,
  flags: number,
  submission: Or0<PackedSubmission>,
  events: PackedEvent[],
  execution?: Or0<Execution>,
  masking?: Or0<[fingerprints: readonly Fingerprint[], listedSeal: Seal | null]>,
  erased?: Or0<Erased>,
]

const LISTED_ARGUMENTS_PART = 0
const RESULT_PART = 1
/** After the events come the real arguments and the real result, while a masked call has either. */
const FIRST_EVENT_PART = 2

function unpackArrival(packed: PackedArrival): Arrival {
  const [headers, batch = null, replayedAs = null] = Array.isArray(packed) ? packed : [packed]
  return { headers, batch, replayedAs }
}

function packEvent(event: CallEvent, origin: number): PackedEvent {
  const knownName = NAMES.indexOf(event.name)
  return [
    knownName === -1 ? event.name : knownName,
    event.id ?? 0,
    event.receivedAt - origin,
    event.occurredAt - origin,
    STATUSES.indexOf(event.status),
    event.serverId ?? 0,
    event.isClientTool ? 1 : 0,
    event.deadline,
    event.executionTimeMs ?? 0,
    event.toolCallSpan,
    event.argumentsSpan ?? 0,
    event.resultSpan ?? 0,
    event.endReasonSpan ?? 0,
    event.arrival ? [event.arrival.headers, event.arrival.batch, event.arrival.replayedAs] : 0,
    event.digests ?? 0,
    event.seal ?? 0,
  ]
}

function unpackEvent(packed: PackedEvent, body: string, origin: number): CallEvent {
  const [
    name,
    id,
    receivedAt,
    occurredAt,
    status,
    serverId,
    isClientTool,
    deadline,
    executionTimeMs,
    toolCallSpan,
    argumentsSpan,
    resultSpan,
    endReasonSpan,
    arrival,
    digests,
    seal,
  ] = packed
  return {
    name: typeof name === 'string' ? name : (NAMES[name] as string),
    id: id || null,
    receivedAt: origin + receivedAt,
    occurredAt: origin + occurredAt,
    status: STATUSES[status] as EventStatus,
    serverId: serverId || null,
    isClientTool: isClientTool === 1,
    deadline,
    executionTimeMs: executionTimeMs || null,
    body,
    toolCallSpan,
    argumentsSpan: argumentsSpan || null,
    resultSpan: resultSpan || null,
    endReasonSpan: endReasonSpan || null,
    arrival: arrival ? unpackArrival(arrival) : null,
    digests: digests || null,
    seal: seal || null,
  }
}

function packSubmission(submission: Submission, origin: number): PackedSubmission {
  return [
    submission.expectedStatus,
    submission.otherFields,
    submission.onBehalfOf ?? 0,
    submission.handlerFailure ?? 0,
    submission.state,
    submission.queuedAt - origin,
    submission.recheck,
    submission.attempts,
    submission.lastError ?? 0,
    submission.history,
    submission.source,
    submission.masked?.seal ?? 0,
    submission.takenAt - origin,
  ]
}

function unpackSubmission(
  packed: PackedSubmission,
  text: string,
  realText: string | undefined,
  origin: number,
): Submission {
  const [
    expectedStatus,
    otherFields,
    onBehalfOf,
    handlerFailure,
    state,
    queuedAt,
    recheck,
    attempts,
    lastError,
    history,
    source,
    seal,
    takenAt = queuedAt,
  ] = packed
  return {
    text,
    expectedStatus,
    otherFields,
    onBehalfOf: onBehalfOf || null,
    handlerFailure: handlerFailure || null,
    state,
    queuedAt: origin + queuedAt,
    takenAt: origin + takenAt,
    recheck,
    attempts,
    lastError: lastError || null,
    history,
    // Format 1 did not say, and this is the one that is checked the most.
    source: source ?? 'key',
    masked: seal ? { seal, realText: realText || null } : null,
  }
}

export function encodeCall(call: Call): Content {
  const origin = timeOf(call.key)
  const head: Head = [
    call.key.slice(0, POSITION_WIDTH),
    call.conversationKey ?? 0,
    call.toolCallId,
    call.toolName ?? 0,
    call.runId ?? 0,
    call.userId ?? 0,
    call.changedAt - origin,
    (call.wasOverdue ? WAS_OVERDUE : 0) |
      (call.sharesId ? SHARES_ID : 0) |
      (call.countsByName ? COUNTS_BY_NAME : 0) |
      (call.format === 2 ? FORMAT_2 : 0) |
      (call.wasListed ? WAS_LISTED : 0) |
      (call.isRunGuessed ? IS_RUN_GUESSED : 0) |
      (call.isDismissed ? IS_DISMISSED : 0),
    call.submission ? packSubmission(call.submission, origin) : 0,
    call.events.map((event) => packEvent(event, origin)),
    call.execution ?? 0,
    call.masking ? [call.masking.fingerprints, call.masking.listedSeal] : 0,
    call.erased ?? 0,
  ]
  const parts = [call.listedArguments ?? '', call.submission?.text ?? '', ...call.events.map(({ body }) => body)]
  const realValues = [call.masking?.realArguments ?? '', call.submission?.masked?.realText ?? '']
  if (realValues.some(Boolean)) parts.push(...realValues)
  return { head: JSON.stringify(head), parts }
}

export function decodeCall(id: string, { head, parts }: Content): Call {
  const [
    position,
    conversationKey,
    toolCallId,
    toolName,
    runId,
    userId,
    changedAt,
    flags,
    submission,
    events,
    execution,
    masking,
    erased,
  ]: Head = JSON.parse(head)
  const origin = timeOf(position)
  const [realArguments, realResult] = parts.slice(FIRST_EVENT_PART + events.length)
  return {
    key: position + id,
    conversationKey: conversationKey || null,
    toolCallId,
    toolName: toolName || null,
    runId: runId || null,
    userId: userId || null,
    events: events.map((event, n) => unpackEvent(event, parts[FIRST_EVENT_PART + n] as string, origin)),
    listedArguments: parts[LISTED_ARGUMENTS_PART] || null,
    submission: submission ? unpackSubmission(submission, parts[RESULT_PART] as string, realResult, origin) : null,
    changedAt: origin + changedAt,
    wasOverdue: (flags & WAS_OVERDUE) !== 0,
    sharesId: (flags & SHARES_ID) !== 0,
    countsByName: (flags & COUNTS_BY_NAME) !== 0,
    wasListed: (flags & WAS_LISTED) !== 0,
    isRunGuessed: (flags & IS_RUN_GUESSED) !== 0,
    isDismissed: (flags & IS_DISMISSED) !== 0,
    execution: execution || null,
    masking: masking
      ? { fingerprints: masking[0], listedSeal: masking[1], realArguments: realArguments || null }
      : null,
    erased: erased || null,
    format: flags & FORMAT_2 ? 2 : 1,
  }
}
