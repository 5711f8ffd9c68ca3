import type { Static, TObject } from '@sinclair/typebox'
import { type TypeCheck, TypeCompiler } from '@sinclair/typebox/compiler'
import { phaseOf } from '../../lifecycle/vocabulary.ts'
import { fieldReader } from '../../platform/protobuf-json.ts'
import { STATUS_BY_SPELLING, ToolCall, ToolCallCompletedEvent, ToolCallStartedEvent } from '../../platform/schemas.ts'
import { APPROVAL_EVENT, COMPLETED_EVENT, type EventStatus, STARTED_EVENT } from '../../platform/wire.ts'
import { Unreadable } from '../../support/json/parse.ts'
import { isRecord, type JsonRecord } from '../../support/json/values.ts'
import { explain } from '../../support/schema/explain.ts'

export interface Payload {
  /** The one of the three events that this is. */
  readonly eventName: string
  readonly status: EventStatus
  readonly toolCall: ToolCall
  readonly executionTimeMs: string | number | undefined
}

const readEventFields = fieldReader(ToolCallCompletedEvent)
const readToolCallFields = fieldReader(ToolCall)
const anyToolCall = TypeCompiler.Compile(ToolCall)
const startedEvent = TypeCompiler.Compile(ToolCallStartedEvent)
const completedEvent = TypeCompiler.Compile(ToolCallCompletedEvent)

const IMPLIED_STATUSES = new Map<string | undefined, EventStatus>([
  [STARTED_EVENT, 'EXECUTING'],
  [APPROVAL_EVENT, 'REQUIRES_CONFIRMATION'],
])

function eventNameFor(status: EventStatus): string {
  if (phaseOf(status) === 'terminal') return COMPLETED_EVENT
  return status === 'EXECUTING' ? STARTED_EVENT : APPROVAL_EVENT
}

function checked<Schema extends TObject>(check: TypeCheck<Schema>, value: unknown): Static<Schema> {
  if (check.Check(value)) return value
  throw new Unreadable(explain(check, value, 'the payload'))
}

/** `name` is the event's name in lower case, if it has one. */
export function readPayload(payload: JsonRecord | undefined, name: string | undefined): Payload {
  const fields = readEventFields(payload ?? {}) as JsonRecord
  const toolCall = readToolCallFields(fields.toolCall)
  if (toolCall === undefined) throw new Unreadable('toolCall is missing; if it is elsewhere, set ENVELOPE_PAYLOAD')
  if (!isRecord(toolCall)) throw new Unreadable('toolCall must be an object')
  const event = { toolCall, executionTimeMs: fields.executionTimeMs }

  const status = toolCall.status === undefined ? IMPLIED_STATUSES.get(name) : STATUS_BY_SPELLING.get(toolCall.status)
  if (!status) {
    if (!anyToolCall.Check(toolCall)) throw new Unreadable(`toolCall.${explain(anyToolCall, toolCall, '')}`)
    throw new Unreadable("toolCall.status is missing, and the event's name does not imply one")
  }
  const eventName = eventNameFor(status)
  if (name !== eventName && (IMPLIED_STATUSES.has(name) || name === COMPLETED_EVENT))
    throw new Unreadable(`toolCall.status ${status} does not belong to ${name}`)

  if (eventName !== COMPLETED_EVENT)
    return { eventName, status, toolCall: checked(startedEvent, event).toolCall, executionTimeMs: undefined }
  const completed = checked(completedEvent, event)
  return { eventName, status, toolCall: completed.toolCall, executionTimeMs: completed.executionTimeMs }
}
