import { PRE_TERMINAL_STATUSES, TERMINAL_STATUSES } from '../platform/wire.ts'

/** PENDING is toolhook's own word, for a call that is known only by its result. No event carries it. */
export const OPEN_STATUSES = ['PENDING', ...PRE_TERMINAL_STATUSES] as const
export const STATUSES = [...OPEN_STATUSES, ...TERMINAL_STATUSES] as const
export type Status = (typeof STATUSES)[number]

export const PHASES = ['pre-terminal', 'terminal'] as const
export type Phase = (typeof PHASES)[number]

export function phaseOf(status: Status): Phase {
  return OPEN_STATUSES.some((open) => open === status) ? 'pre-terminal' : 'terminal'
}

export const SUBMISSION_STATES = ['queued', 'delivered', 'rejected', 'unconfirmed', 'superseded', 'failed'] as const
export type SubmissionState = (typeof SUBMISSION_STATES)[number]

export const OPEN_EXECUTION_STATES = ['held', 'queued', 'running', 'deferred'] as const
export const FINAL_EXECUTION_STATES = ['succeeded', 'failed', 'denied', 'expired', 'abandoned'] as const
export const EXECUTION_STATES = [...OPEN_EXECUTION_STATES, ...FINAL_EXECUTION_STATES] as const
export type ExecutionState = (typeof EXECUTION_STATES)[number]

export const EXPECTED_STATUSES = ['COMPLETED', 'FAILED'] as const
export type ExpectedStatus = (typeof EXPECTED_STATUSES)[number]

export const ANOMALIES = [
  'no_conversation',
  'missing_pre_terminal',
  'conflicting_events',
  'arguments_changed',
  'unexpected_outcome',
] as const
export type Anomaly = (typeof ANOMALIES)[number]

/** The log of changes stores each as one digit, its index. So the list may grow only at its end, and only to ten. */
export const CHANGE_TYPES = [
  'call.started',
  'call.approval_required',
  'call.ended',
  'call.overdue',
  'result.delivered',
  'result.undelivered',
  'tool.failed',
] as const
export type ChangeType = (typeof CHANGE_TYPES)[number]

/** Statistics and metrics tell this many tools apart. */
export const MAX_TOOL_NAMES = 200
