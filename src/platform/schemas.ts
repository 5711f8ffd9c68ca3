// The platform's messages, with field names in camelCase and nulls left out. Unknown fields are allowed throughout.
import { CloneType, FormatRegistry, type Static, Type } from '@sinclair/typebox'
import { JsonObject, OneOf } from '../support/schema/building-blocks.ts'
import { parseTimestamp } from './timestamp.ts'
import { type EventStatus, PRE_TERMINAL_STATUSES, STATUS_PREFIX, TERMINAL_STATUSES } from './wire.ts'

const MAX_RESULTS_PER_REQUEST = 500

FormatRegistry.Set('date-time', (text) => parseTimestamp(text) !== undefined)

const EVENT_STATUSES = [...PRE_TERMINAL_STATUSES, ...TERMINAL_STATUSES]

const spellingsOf = (status: EventStatus): string[] => [STATUS_PREFIX + status, status]

export const STATUS_BY_SPELLING: ReadonlyMap<unknown, EventStatus> = new Map(
  EVENT_STATUSES.flatMap((status) => spellingsOf(status).map((spelling) => [spelling, status] as const)),
)

function WireStatus(statuses: readonly EventStatus[]): OneOf<string> {
  const expected = `one of ${statuses.join(', ')}, with or without ${STATUS_PREFIX}`
  return OneOf(statuses.flatMap(spellingsOf), { expected })
}

export type ToolCall = Static<typeof ToolCall>
export const ToolCall = Type.Object({
  id: Type.String({ minLength: 1 }),
  name: Type.Optional(Type.String()),
  serverId: Type.Optional(Type.String()),
  isClientTool: Type.Optional(Type.Boolean()),
  status: Type.Optional(WireStatus(EVENT_STATUSES)),
  argumentsJson: Type.Optional(JsonObject),
  resultJson: Type.Optional(JsonObject),
  endReason: Type.Optional(Type.Unknown()),
  requiresApprovalAt: Type.Optional(
    Type.String({ format: 'date-time', expected: 'an RFC 3339 time, such as 2026-09-16T12:05:00Z' }),
  ),
})

export type ToolCallStartedEvent = Static<typeof ToolCallStartedEvent>
export const ToolCallStartedEvent = Type.Object({
  toolCall: Type.Object({
    ...ToolCall.properties,
    status: Type.Optional(WireStatus(PRE_TERMINAL_STATUSES)),
    resultJson: Type.Optional(Type.Object({}, { maxProperties: 0, expected: 'empty until the call ends' })),
  }),
})

export type ToolCallCompletedEvent = Static<typeof ToolCallCompletedEvent>
export const ToolCallCompletedEvent = Type.Object({
  toolCall: Type.Object({ ...ToolCall.properties, status: WireStatus(TERMINAL_STATUSES) }),
  executionTimeMs: Type.Optional(
    Type.Union([Type.String({ pattern: '^-?\\d{1,64}$' }), Type.Integer()], {
      expected: 'a whole number, or a string of its digits',
    }),
  ),
})

export type ClientToolResult = Static<typeof ClientToolResult>
export const ClientToolResult = Type.Object({
  toolCallId: Type.String({ minLength: 1, description: "The pending ToolCall's `id`" }),
  toolName: Type.String({ minLength: 1, description: "The pending ToolCall's `name`" }),
  resultJson: Type.Optional(
    CloneType(JsonObject, { description: 'Empty or absent records FAILED', examples: [{ found: true }] }),
  ),
  error: Type.Optional(Type.Unknown({ description: 'Kept on the call. The platform does not read it' })),
})

export type SubmitResultsRequest = Static<typeof SubmitResultsRequest>
export const SubmitResultsRequest = Type.Object({
  conversationKey: Type.String({ minLength: 1 }),
  runId: Type.Optional(Type.String()),
  results: Type.Array(ClientToolResult, { minItems: 1, maxItems: MAX_RESULTS_PER_REQUEST }),
})
