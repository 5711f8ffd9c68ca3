import { type Static, Type } from '@sinclair/typebox'
import { STATUSES, SUBMISSION_STATES } from '../../lifecycle/vocabulary.ts'
import { TERMINAL_STATUSES } from '../../platform/wire.ts'
import { Counts, Nullable, Time } from '../../support/schema/building-blocks.ts'

export type Outcomes = Static<typeof Outcomes>
export const Outcomes = Counts(TERMINAL_STATUSES)

const ToolName = Nullable(Type.String(), { description: 'null gathers unnamed tools, and those past the first 200' })

export type ToolTotal = Static<typeof ToolTotal>
export const ToolTotal = Type.Object({
  toolName: ToolName,
  total: Type.Integer({ description: 'Open and finished calls' }),
})

export type ToolStats = Static<typeof ToolStats>
export const ToolStats = Type.Object({
  toolName: ToolName,
  count: Type.Integer({ description: 'Finished calls' }),
  byStatus: Outcomes,
  failureRate: Type.Number({ description: 'The share that is FAILED or TIMED_OUT, from 0 to 1' }),
  toolFailed: Type.Integer({ description: 'Those that are COMPLETED, though their execution is `failed`' }),
  p50Ms: Nullable(Type.Number(), { description: 'Of executionTimeMs, within 2%' }),
  p95Ms: Nullable(Type.Number()),
})

export type Period = Static<typeof Period>
export const Period = Type.Object({ from: Time, byStatus: Outcomes })

export type Stats = Static<typeof Stats>
export const Stats = Type.Object({
  total: Type.Integer(),
  byStatus: Counts(STATUSES),
  bySubmission: Counts(SUBMISSION_STATES),
  overdue: Type.Integer(),
  withoutConversation: Type.Integer(),
  quarantined: Type.Integer(),
  oldestQueuedAt: Nullable(Time, { description: 'When the oldest queued result was submitted' }),
  approvals: Type.Object({
    live: Type.Integer({ description: 'Calls that can still be decided' }),
    expired: Type.Integer({ description: "The platform's approvals that are overdue, and not dismissed" }),
  }),
  hasApprovalUrl: Type.Boolean({ description: 'Whether APPROVAL_URL is set' }),
  byTool: Type.Array(ToolTotal, { description: 'Busiest first' }),
  tools: Type.Array(ToolStats, { description: 'Those with a finished call, busiest first' }),
  lastHour: Type.Array(Period, { description: 'Calls by the minute in which their end arrived, oldest first' }),
  lastDay: Type.Array(Period, { description: 'The same, by the hour' }),
})
