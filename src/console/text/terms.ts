import type { Anomaly, ExecutionState, Status, SubmissionState } from '../../lifecycle/vocabulary.ts'
import type { ProblemCode } from '../../problems/schemas.ts'

export type Tone = 'good' | 'bad' | 'late' | 'busy' | 'asking' | 'quiet'

export interface Term {
  label: string
  tone: Tone
}

export const UNNAMED_TOOL = 'Unnamed tool'

export const STATUS_TERMS: Record<Status, Term> = {
  PENDING: { label: 'Pending', tone: 'quiet' },
  EXECUTING: { label: 'Executing', tone: 'busy' },
  REQUIRES_CONFIRMATION: { label: 'Needs approval', tone: 'asking' },
  COMPLETED: { label: 'Completed', tone: 'good' },
  FAILED: { label: 'Failed', tone: 'bad' },
  CANCELLED: { label: 'Cancelled', tone: 'quiet' },
  TIMED_OUT: { label: 'Timed out', tone: 'late' },
}

export const SUBMISSION_TERMS: Record<SubmissionState, Term & { meaning: string }> = {
  queued: {
    label: 'Queued',
    tone: 'busy',
    meaning: 'The platform has not taken the result yet. toolhook keeps trying.',
  },
  delivered: { label: 'Delivered', tone: 'good', meaning: 'The platform took the result.' },
  rejected: { label: 'Rejected', tone: 'bad', meaning: 'The platform refused the result.' },
  unconfirmed: {
    label: 'Unconfirmed',
    tone: 'late',
    meaning: 'An attempt may have been applied, and the platform no longer lists the call as pending.',
  },
  superseded: {
    label: 'Superseded',
    tone: 'quiet',
    meaning: 'The call ended otherwise before the result was confirmed. Nothing more is sent.',
  },
  failed: { label: 'Failed', tone: 'bad', meaning: 'toolhook gave up after an hour without a confirmation.' },
}

export const EXECUTION_TERMS: Record<ExecutionState, Term & { meaning: string }> = {
  held: { label: 'Held for approval', tone: 'asking', meaning: 'The tool does not run until a person approves it.' },
  queued: { label: 'Tool queued', tone: 'busy', meaning: 'toolhook will ask the handler when its turn comes.' },
  running: {
    label: 'Tool running',
    tone: 'busy',
    meaning: 'toolhook has asked the handler, and waits for its answer.',
  },
  deferred: {
    label: 'Tool deferred',
    tone: 'busy',
    meaning: 'The handler took it on, and will send its result later.',
  },
  succeeded: { label: 'Tool succeeded', tone: 'good', meaning: 'The handler gave a result.' },
  failed: { label: 'Tool failed', tone: 'bad', meaning: 'toolhook does not run it again.' },
  denied: { label: 'Denied', tone: 'bad', meaning: 'The tool did not run, and the model is told not to try again.' },
  expired: { label: 'Approval expired', tone: 'late', meaning: 'Nobody decided in time, so the tool did not run.' },
  abandoned: { label: 'Tool abandoned', tone: 'quiet', meaning: 'toolhook gave it up, and sends no result for it.' },
}

export const PROBLEM_LABELS: Record<ProblemCode, string> = {
  store_unwritable: 'Events cannot be stored',
  deliveries_refused: 'Deliveries were refused',
  upstream_unauthorized: 'The platform refused toolhook’s key',
  tools_failing: 'Tools failed',
  notifications_failing: 'Notifications failed',
}

export const ANOMALY_TERMS: Record<Anomaly, { label: string; meaning: string }> = {
  no_conversation: {
    label: 'No conversation',
    meaning:
      'Its deliveries name no conversation where toolhook looks. The Quarantine page suggests a setting that finds it.',
  },
  missing_pre_terminal: {
    label: 'No start event',
    meaning: 'The end arrived, but no start or approval request has. If that is only late, this note will go.',
  },
  conflicting_events: {
    label: 'Conflicting events',
    meaning: 'Two different events arrived for the same step. The first stands; compare them in the raw deliveries.',
  },
  arguments_changed: {
    label: 'Arguments changed',
    meaning: 'It ended with other arguments than those put up for approval. The later ones are in the raw deliveries.',
  },
  unexpected_outcome: {
    label: 'Unexpected outcome',
    meaning: 'The platform took the result, then ended the call with another status than that result should give.',
  },
}
