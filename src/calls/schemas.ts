import { type Static, Type } from '@sinclair/typebox'
import {
  ANOMALIES,
  EXECUTION_STATES,
  EXPECTED_STATUSES,
  PHASES,
  STATUSES,
  SUBMISSION_STATES,
} from '../lifecycle/vocabulary.ts'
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

export type ExecutionView = Static<typeof ExecutionView>
export const ExecutionView = Type.Object({
  state: OneOf(EXECUTION_STATES),
  reason: Nullable(Type.String(), { description: 'Why it failed or was abandoned' }),
  attempts: Type.Array(
    Type.Object({
      at: Time,
      durationMs: Nullable(Type.Integer(), { description: 'Null if toolhook stopped in mid-request' }),
      status: Nullable(Type.Integer(), { description: "The handler's; null without an answer" }),
      detail: Nullable(Type.String(), { description: 'The first 1,000 characters of a failure' }),
    }),
    { description: 'The last 10, oldest first' },
  ),
  decideBy: Nullable(Time, { description: 'While it is held' }),
  decision: Nullable(
    Type.Object({ approved: Type.Boolean(), by: Type.String(), at: Time, reason: Nullable(Type.String()) }),
  ),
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
  approvalUrl: Nullable(Type.String(), { description: 'Where to decide, while the call awaits approval' }),
  createdAt: Type.String({ format: 'date-time', description: 'When toolhook first heard of the call' }),
  startedAt: Nullable(Time),
  endedAt: Nullable(Time),
  executionTimeMs: Nullable(Type.String(), { description: 'An int64; null when absent or 0' }),
  overdue: Type.Boolean(),
  dismissed: Type.Boolean({ description: 'Someone has said that its end will never come' }),
  anomalies: Type.Array(OneOf(ANOMALIES)),
  submission: Nullable(SubmissionView),
  execution: Nullable(ExecutionView, { description: 'Null unless toolhook runs the tool' }),
  events: Type.Optional(Type.Array(EventView, { description: 'Only on a single call' })),
})

export type CallPage = Static<typeof CallPage>
export const CallPage = Type.Object({ calls: Type.Array(CallView), nextCursor: NextCursor })
