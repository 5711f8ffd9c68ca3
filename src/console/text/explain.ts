import type { Call } from '../api/types.ts'
import { readable } from '../json/readable.ts'
import { gistOf, gistOfText } from './gist.ts'
import { EXECUTION_TERMS, STATUS_TERMS, type Term } from './terms.ts'

export function startOf(call: Call): string {
  return call.startedAt ?? call.createdAt
}

/** A negative time is valid on the wire, but measures nothing. */
export function executionMsOf(call: Call): number | null {
  const ms = Number(call.executionTimeMs)
  return ms > 0 ? ms : null
}

export function isHeld({ execution }: Call): boolean {
  return execution?.state === 'held'
}

/** Whether a person has yet to decide about it: here, or as far as is known on the platform. */
export function awaitsApproval(call: Call): boolean {
  return call.execution ? isHeld(call) : call.status === 'REQUIRES_CONFIRMATION' && !call.dismissed
}

export function decisionDueOf(call: Call): string | null {
  return awaitsApproval(call) ? (call.execution?.decideBy ?? call.requiresApprovalAt) : null
}

export function isDismissable(call: Call): boolean {
  return call.overdue && !isHeld(call)
}

/** How it went wrong, if it did. The platform records COMPLETED for any result that tells the model what went wrong. */
export function mishapOf({ phase, status, execution }: Call): Term | undefined {
  if (phase === 'terminal' && status !== 'COMPLETED') return STATUS_TERMS[status]
  const state = execution?.state
  return state === 'failed' || state === 'denied' || state === 'expired' ? EXECUTION_TERMS[state] : undefined
}

/** A tool can fail before its call ends. */
export function failureTimeOf(call: Call): string {
  return call.endedAt ?? call.submission?.history.at(0)?.at ?? call.execution?.attempts.at(-1)?.at ?? call.createdAt
}

/** What an open call is waiting for, as the end of "Waiting for…". */
export function awaitedBy(call: Call): string {
  const { submission, execution, isClientTool, serverId } = call
  if (call.dismissed) return 'nothing: it was dismissed'
  if (awaitsApproval(call)) return 'a person to approve it'
  if (submission?.state === 'queued') return 'the platform to take its result'
  if (submission?.state === 'rejected') return 'you to retry: its result was rejected'
  if (submission?.state === 'failed') return 'you to retry: its result was never confirmed'
  if (submission) return 'the platform to report its end'
  if (execution?.state === 'queued')
    return execution.attempts.length > 0 ? 'another try of its handler' : 'its turn to run'
  if (execution?.state === 'running') return 'its handler to answer'
  if (execution?.state === 'deferred') return 'its handler to call back'
  if (execution) return 'the platform to end it: its run was abandoned'
  if (isClientTool) return 'your client to submit a result'
  return serverId ? `${serverId} to answer` : 'the tool to answer'
}

/** An error that was overcome explains nothing. */
export function forwardingErrorOf({ submission }: Call): string | null {
  return submission?.lastError && submission.state !== 'delivered' ? readable(submission.lastError) : null
}

export interface Reason {
  source: string
  text: string
}

/** All that is known of what went wrong with a call, the most telling first. */
export function reasonsOf(call: Call): Reason[] {
  const { submission, execution, resultJson, endReason } = call
  const toolError = gistOf(submission?.error)
  const emptiness = !toolError && failedByItsResult(call) ? 'It was empty, which the platform records as a failure' : ''
  const reasons = [
    { source: 'Decision', text: verdictOnApproval(call) },
    { source: 'Its handler said', text: handlerWordsOf(call) },
    { source: 'Execution', text: execution?.state === 'abandoned' ? '' : (execution?.reason ?? '') },
    { source: 'Your tool’s error', text: toolError },
    { source: 'Your tool’s result', text: emptiness },
    { source: 'Result', text: gistOf(resultJson) },
    { source: 'End reason', text: gistOf(endReason) },
    { source: 'Execution abandoned', text: execution?.state === 'abandoned' ? (execution.reason ?? '') : '' },
    { source: 'Forwarding', text: forwardingErrorOf(call) ?? '' },
  ]
  return reasons.filter(({ text }, index) => text && reasons.findIndex((other) => other.text === text) === index)
}

function verdictOnApproval({ execution }: Call): string {
  if (execution?.state === 'expired') return 'Nobody decided in time'
  const decision = execution?.decision
  if (!decision || decision.approved) return ''
  return decision.reason ? `Denied by ${decision.by}: ${decision.reason}` : `Denied by ${decision.by}`
}

/** Without a status, an attempt's detail is toolhook's own. After a 202, the handler's words come as the result. */
function handlerWordsOf({ execution, submission }: Call): string {
  const last = execution?.state === 'failed' ? execution.attempts.at(-1) : undefined
  if (!last?.status) return ''
  return last.status === 202 ? gistOf(submission?.resultJson) : gistOfText(last.detail)
}

/** A result that the platform never took is not why the call ended. */
function failedByItsResult({ status, submission }: Call): boolean {
  return status === 'FAILED' && submission?.state === 'delivered' && submission.expectedStatus === 'FAILED'
}

export function mainReasonOf(call: Call): string {
  return reasonsOf(call)[0]?.text ?? 'No reason was given'
}
