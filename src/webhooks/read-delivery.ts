import type { IncomingHttpHeaders } from 'node:http'
import type { Subject } from '../lifecycle/call.ts'
import type { CallEvent } from '../lifecycle/event.ts'
import { Field } from '../platform/protobuf-json.ts'
import { parseTimestamp } from '../platform/timestamp.ts'
import { CLIENT_SERVER_ID } from '../platform/wire.ts'
import { decodeBody, parseJson, Unreadable } from '../support/json/parse.ts'
import { locate, type Span, spanOfChild, textOf } from '../support/json/scan.ts'
import { isEmptyObject, type JsonRecord } from '../support/json/values.ts'
import { type Envelope, OpenEnvelope } from './envelope.ts'
import { readPayload } from './read-payload.ts'

export interface Delivery {
  readonly bytes: Buffer
  readonly headers: IncomingHttpHeaders
  readonly receivedAt: number
}

export interface Reading {
  readonly subject: Subject
  readonly event: CallEvent
}

const TOOL_CALL = new Field('toolCall')
const EXECUTION_TIME = new Field('executionTimeMs')
const ARGUMENTS = new Field('argumentsJson')
const RESULT = new Field('resultJson')
const END_REASON = new Field('endReason')

/** A vague name on a body that mentions a tool call may be an envelope that we misread, so that is not ignored. */
function isAnotherKind(name: string | undefined, text: string): boolean {
  if (name === undefined || name.includes('tool_call')) return false
  return name.startsWith('llm.') || !(text.includes('toolCall') || text.includes('tool_call'))
}

/** A time of this era, in seconds or milliseconds. */
function readUnixTime(text: string): number | undefined {
  if (/^\d{10}(\.\d+)?$/.test(text)) return Math.round(Number(text) * 1000)
  return /^\d{13}$/.test(text) ? Number(text) : undefined
}

function readTime(text: string | null): number | undefined {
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

/** Gives nothing for another kind of event, and throws `Unreadable` for an invalid one. */
export function readDelivery(
  envelope: Envelope,
  { bytes, headers, receivedAt }: Delivery,
  onIgnored?: (name: string) => void,
): Reading | undefined {
  const body = parseJson(decodeBody(bytes))
  const opened = new OpenEnvelope(envelope, body, headers)
  const name = opened.text('ENVELOPE_EVENT_NAME')
  const plainName = name?.trim().toLowerCase()
  if (isAnotherKind(plainName, body.text)) return void onIgnored?.(name as string)
  const { eventName, status, toolCall, executionTimeMs } = readPayload(opened.payload, plainName)

  const payload = opened.payload as JsonRecord
  const pathOf = (field: Field): string[] => [...opened.payloadPath, field.keyIn(payload) as string]
  const located = locate(body.text, pathOf(TOOL_CALL))
  const written = TOOL_CALL.valueIn(payload) as JsonRecord
  const spanOf = (field: Field): Span | null => {
    const key = field.keyIn(written)
    return key === undefined ? null : (spanOfChild(located, key) as Span)
  }
  const argumentsSpan = spanOf(ARGUMENTS)

  return {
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
