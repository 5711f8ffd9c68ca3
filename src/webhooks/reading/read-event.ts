import { Field } from '../../platform/protobuf-json.ts'
import { parseTimestamp } from '../../platform/timestamp.ts'
import { CLIENT_SERVER_ID } from '../../platform/wire.ts'
import type { Parsed } from '../../support/json/parse.ts'
import { Unreadable } from '../../support/json/parse.ts'
import { locate, type Span, spanOfChild, textOf } from '../../support/json/scan.ts'
import { isEmptyObject, type JsonRecord } from '../../support/json/values.ts'
import type { Delivery, Reading } from '../delivery.ts'
import { OpenEnvelope, skipsElements } from './envelope.ts'
import { readPayload } from './read-payload.ts'
import type { Rules } from './rules.ts'
import { plainName } from './rules.ts'
import { holdsAnotherToolCall, holdsToolCall } from './tool-calls.ts'

/** A delivery that is JSON. */
export interface Unpacked {
  readonly delivery: Delivery
  readonly body: Parsed
  /** What was around it in its batch. */
  readonly wrapper: Parsed | undefined
}

const TOOL_CALL = new Field('toolCall')
const EXECUTION_TIME = new Field('executionTimeMs')
const ARGUMENTS = new Field('argumentsJson')
const RESULT = new Field('resultJson')
const END_REASON = new Field('endReason')

/** A vague name on a body that mentions a tool call may be an envelope that we misread, so that is not ignored. */
function isAnotherKind(name: string, text: string): boolean {
  if (name.includes('tool_call') || holdsToolCall(text)) return false
  return name.startsWith('llm.') || !(text.includes('toolCall') || text.includes('tool_call'))
}

/** A time of this era, in seconds or milliseconds. */
function readUnixTime(text: string): number | undefined {
  if (/^\d{10}(\.\d+)?$/.test(text)) return Math.round(Number(text) * 1000)
  return /^\d{13}$/.test(text) ? Number(text) : undefined
}

export function readTime(text: string | null): number | undefined {
  if (text === null) return undefined
  return parseTimestamp(text.trim()) ?? readUnixTime(text)
}

function readExecutionTime(sent: string | number | undefined, written: () => string): string | null {
  if (sent === undefined) return null
  if (typeof sent === 'string' && /^[1-9]\d{0,17}$/.test(sent)) return sent
  const digits = typeof sent === 'string' || Number.isSafeInteger(sent) ? sent : written()
  const value = BigInt(/^-?\d+$/.test(String(digits)) ? digits : sent)
  if (BigInt.asIntN(64, value) !== value) throw new Unreadable('executionTimeMs must fit in 64 bits')
  return value === 0n ? null : String(value)
}

/** Throws `Unreadable` for an invalid event. */
export function readEvent({ envelope, ignoredNames }: Rules, { delivery, body, wrapper }: Unpacked): Reading {
  if (skipsElements(envelope, body))
    throw new Unreadable('ENVELOPE_PAYLOAD points at one of several elements; point ENVELOPE_BATCH at their array')
  const { headers, receivedAt } = delivery
  const opened = new OpenEnvelope(envelope, body, headers, wrapper)
  const name = opened.text('ENVELOPE_EVENT_NAME')
  const plain = name === null ? undefined : plainName(name)
  if (name && plain !== undefined && (ignoredNames.has(plain) || isAnotherKind(plain, body.text)))
    return { kind: 'ignored', delivery, name }
  const { eventName, status, toolCall, executionTimeMs } = readPayload(opened.payload, plain)

  const payload = opened.payload as JsonRecord
  const pathOf = (field: Field): string[] => [...opened.payloadPath, field.keyIn(payload) as string]
  const located = locate(body.text, pathOf(TOOL_CALL))
  if (holdsAnotherToolCall(body.text, located.span, payload))
    throw new Unreadable('the body holds a second toolCall, and only one event is read from it')
  const written = TOOL_CALL.valueIn(payload) as JsonRecord
  const spanOf = (field: Field): Span | null => {
    const key = field.keyIn(written)
    return key === undefined ? null : (spanOfChild(located, key) as Span)
  }
  const argumentsSpan = spanOf(ARGUMENTS)

  return {
    kind: 'event',
    delivery,
    subject: {
      conversationKey: opened.text('ENVELOPE_CONVERSATION'),
      toolCallId: toolCall.id,
      toolName: toolCall.name || null,
      runId: opened.text('ENVELOPE_RUN'),
      userId: opened.text('ENVELOPE_USER'),
    },
    event: {
      name: name ?? eventName,
      id: opened.text('ENVELOPE_EVENT_ID'),
      receivedAt,
      occurredAt: readTime(opened.text('ENVELOPE_TIME')) ?? receivedAt,
      status,
      serverId: toolCall.serverId || null,
      isClientTool: toolCall.isClientTool === true || toolCall.serverId === CLIENT_SERVER_ID,
      deadline: toolCall.requiresApprovalAt ? (parseTimestamp(toolCall.requiresApprovalAt) ?? null) : null,
      executionTimeMs: readExecutionTime(executionTimeMs, () => opened.rawAt(pathOf(EXECUTION_TIME))),
      body: body.text,
      toolCallSpan: located.span,
      argumentsSpan: argumentsSpan && !isEmptyObject(textOf(body.text, argumentsSpan)) ? argumentsSpan : null,
      resultSpan: spanOf(RESULT),
      endReasonSpan: spanOf(END_REASON),
      arrival: null,
      digests: null,
      seal: null,
    },
  }
}
