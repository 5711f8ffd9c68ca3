import { type Static, Type } from '@sinclair/typebox'
import { ANOMALIES, EXPECTED_STATUSES, PHASES, STATUSES, SUBMISSION_STATES } from '../lifecycle/vocabulary.ts'
import { NextCursor } from '../server/responses.ts'
import { JsonObject, Nullable, OneOf, Time } from '../support/schema/building-blocks.ts'

export type SubmissionView = Static<typeof SubmissionView>
export const SubmissionView = Type.Object({
  state: OneOf(SUBMISSION_STATES),
  expectedStatus: OneOf(EXPECTED_STATUSES),
  resultJson: Nullable(JsonObject),
  error: Type.Unknown({ description: 'What the caller sent as `error`, or why the tool handler failed; else null' }),
  attempts: Type.Integer(),
  lastError: Nullable(Type.String()),
  history: Type.Array(Type.Object({ at: Time, outcome: Type.String() }), {
    description: 'The latest attempts and other steps, oldest first',
  }),
})

export type EventView = Static<typeof EventView>
export const EventView = Type.Object({
  name: Type.String(),
  id: Nullable(Type.String()),
  receivedAt: Time,
  body: Type.String({ description: 'The delivery, as text' }),
})

export type CallView = Static<typeof CallView>
export const CallView = Type.Object({
  key: Type.String({ description: 'Opaque, stable and safe in a URL' }),
  toolCallId: Type.String(),
  toolName: Nullable(Type.String()),
  serverId: Nullable(Type.String()),
  isClientTool: Type.Boolean(),
  conversationKey: Nullable(Type.String()),
  runId: Nullable(Type.String()),
  userId: Nullable(Type.String()),
  phase: OneOf(PHASES),
  status: OneOf(STATUSES),
  argumentsJson: JsonObject,
  resultJson: Nullable(JsonObject),
  endReason: Type.Unknown({ description: 'Any JSON value; null when absent' }),
  requiresApprovalAt: Nullable(Time, { description: 'The deadline for the decision' }),
  approvalUrl: Nullable(Type.String(), { description: 'APPROVAL_URL, filled in, while the call awaits approval' }),
  createdAt: Type.String({ format: 'date-time', description: 'When toolhook first heard of the call' }),
  startedAt: Nullable(Time),
  endedAt: Nullable(Time),
  executionTimeMs: Nullable(Type.String(), { description: 'An int64; null when absent or 0' }),
  overdue: Type.Boolean(),
  anomalies: Type.Array(OneOf(ANOMALIES)),
  submission: Nullable(SubmissionView),
  events: Type.Optional(Type.Array(EventView, { description: 'Only on a single call' })),
})

export type CallPage = Static<typeof CallPage>
export const CallPage = Type.Object({ calls: Type.Array(CallView), nextCursor: NextCursor })
