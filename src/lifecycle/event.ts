import { camelCase } from '../platform/protobuf-json.ts'
import { ToolCall } from '../platform/schemas.ts'
import type { EventStatus } from '../platform/wire.ts'
import { digest, digestOfJson } from '../support/json/equality.ts'
import { childrenOf, type Span, textOf } from '../support/json/scan.ts'
import { EMPTY_OBJECT, objectText } from '../support/json/values.ts'
import type { Comparable, Seal } from './seal.ts'
import { keyed, sealOf } from './seal.ts'

export type Headers = Readonly<Record<string, string>>

export interface PlaceInBatch {
  readonly index: number
  /** The JSON around the batch's events, without them. */
  readonly wrapper: string
}

/** What came with an event's body, in which a later setting may find a value. */
export interface Arrival {
  readonly headers: Headers
  readonly batch: PlaceInBatch | null
  /** If a replay recorded the event, a digest of what the settings of that time found in it. */
  readonly replayedAs: string | null
}

/** One delivery, as read. Its large values stay in `body`, exactly as they were sent. */
export interface CallEvent {
  readonly name: string
  readonly id: string | null
  readonly receivedAt: number
  readonly occurredAt: number
  readonly status: EventStatus
  readonly serverId: string | null
  readonly isClientTool: boolean
  readonly deadline: number | null
  readonly executionTimeMs: string | null
  readonly body: string
  readonly toolCallSpan: Span
  /** Null when it names no arguments, which `{}` does not either. */
  readonly argumentsSpan: Span | null
  readonly resultSpan: Span | null
  readonly endReasonSpan: Span | null
  /** Kept only where a replay may move the event: it has no conversation, or a replay recorded it. */
  readonly arrival: Arrival | null
  /** Worked out on first need, which for most events never comes. */
  digests: Digests | null
  /** Set once `body` is no longer as it came. It is that of the arguments, and `digests` are then keyed too. */
  readonly seal: Seal | null
}

export type Digests = readonly [ofArguments: string, ofContent: string]

export function jsonAt({ body }: CallEvent, span: Span | null): string | null {
  return span && textOf(body, span)
}

export function argumentsIn(event: CallEvent): string {
  return jsonAt(event, event.argumentsSpan) ?? EMPTY_OBJECT
}

function unknownFieldsOf({ body, toolCallSpan }: CallEvent): string {
  const fields = childrenOf(textOf(body, toolCallSpan)).map(([name, json]) => [camelCase(name), json] as const)
  return objectText(fields.filter(([name, json]) => !Object.hasOwn(ToolCall.properties, name) && json !== 'null'))
}

/** The content is all that the payload says of the call. The envelope and the spelling are no part of it. */
export function digestsOf(event: CallEvent): Digests {
  if (!event.digests) {
    const { status, serverId, isClientTool, deadline, executionTimeMs } = event
    const result = jsonAt(event, event.resultSpan) ?? EMPTY_OBJECT
    const ofArguments = digestOfJson(argumentsIn(event))
    const ofRest = digestOfJson(`[${result},${jsonAt(event, event.endReasonSpan)},${unknownFieldsOf(event)}]`)
    const content = [status, serverId, isClientTool, deadline, executionTimeMs, ofArguments, ofRest]
    event.digests = [ofArguments, digest(JSON.stringify(content))]
  }
  return event.digests
}

/** The digests as they would be if the event were sealed under `key`. */
export function digestsUnder(key: string | undefined, event: CallEvent): Digests {
  const digests = digestsOf(event)
  return key === undefined || event.seal ? digests : [keyed(key, digests[0]), keyed(key, digests[1])]
}

/** Call it before the body is changed. */
export function sealed(event: CallEvent, key: string): CallEvent {
  return event.seal ? event : { ...event, digests: digestsUnder(key, event), seal: sealOf(key, argumentsIn(event)) }
}

export function argumentsToCompare(event: CallEvent): Comparable {
  return { text: argumentsIn(event), seal: event.seal }
}

export function isSameEvent(a: CallEvent, b: CallEvent): boolean {
  if (a.status !== b.status || a.executionTimeMs !== b.executionTimeMs) return false
  const key = (a.seal ?? b.seal)?.key
  if (key === undefined && jsonAt(a, a.toolCallSpan) === jsonAt(b, b.toolCallSpan)) return true
  return digestsUnder(key, a)[1] === digestsUnder(key, b)[1]
}

export function haveSameArguments(a: CallEvent, b: CallEvent): boolean {
  const key = (a.seal ?? b.seal)?.key
  return (key === undefined && argumentsIn(a) === argumentsIn(b)) || digestsUnder(key, a)[0] === digestsUnder(key, b)[0]
}
