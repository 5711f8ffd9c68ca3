import type { Anomaly, Status, SubmissionState } from '../../lifecycle/vocabulary.ts'

export type Tone = 'good' | 'bad' | 'late' | 'busy' | 'asking' | 'quiet'

export interface Term {
  label: string
  tone: Tone
}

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

export const ANOMALY_TERMS: Record<Anomaly, { label: string; meaning: string }> = {
  no_conversation: {
    label: 'No conversation',
    meaning:
      'Its deliveries name no conversation where toolhook looks. Point ENVELOPE_CONVERSATION at it, restart, then replay from Quarantine.',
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
