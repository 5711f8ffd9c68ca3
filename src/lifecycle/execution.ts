// toolhook's own running of a client tool. What moves it between its states is in run.ts and approval.ts.

import type { Result } from './submission.ts'
import type { ExecutionState, Status } from './vocabulary.ts'
import { OPEN_EXECUTION_STATES } from './vocabulary.ts'

export interface HandlerAttempt {
  readonly at: number
  /** Null when toolhook died in mid-request. */
  readonly durationMs: number | null
  readonly status: number | null
  readonly detail: string | null
}

export interface Decision {
  readonly approved: boolean
  readonly by: string
  readonly at: number
  readonly reason: string | null
}

export interface Execution {
  readonly state: ExecutionState
  /** Why it failed or was abandoned. It quotes nothing that a peer said, so that it can be logged and notified. */
  readonly reason: string | null
  /** The latest that are over. */
  readonly attempts: readonly HandlerAttempt[]
  readonly firstAttemptAt: number | null
  readonly lastAttemptAt: number | null
  /** When the call started, or was approved. TOOL_MAX_AGE counts from it. */
  readonly readyAt: number
  readonly decideBy: number | null
  readonly decision: Decision | null
  /** Whether an attempt that is over may have got as far as the tool, so that another would be a repeat. */
  readonly wasReached: boolean
  /** Whether an attempt may have taken effect, though no result says so. */
  readonly mayHaveRun: boolean
  /** Whether it came from a backup, since which the tool may have run. */
  readonly wasRestored: boolean
  /** What it runs with never changes, so an event that comes after a listing does not replace the arguments. */
  readonly argumentsFrom: 'event' | 'listing'
}

export function newExecution(readyAt: number, argumentsFrom: Execution['argumentsFrom']): Execution {
  return {
    state: 'queued',
    reason: null,
    attempts: [],
    firstAttemptAt: null,
    lastAttemptAt: null,
    readyAt,
    decideBy: null,
    decision: null,
    wasReached: false,
    mayHaveRun: false,
    wasRestored: false,
    argumentsFrom,
  }
}

export function isOpen({ state }: Execution): boolean {
  return OPEN_EXECUTION_STATES.some((open) => open === state)
}

/** Whether toolhook has yet to act on it. A deferred one waits for its handler instead. */
export function isInHand(execution: Execution): boolean {
  return isOpen(execution) && execution.state !== 'deferred'
}

/** Holds a queued run, unless it has been approved. `approvalTimeoutMs` is null for a tool that needs no approval. */
export function gated(execution: Execution, approvalTimeoutMs: number | null): Execution {
  if (approvalTimeoutMs === null || execution.decision?.approved) return execution
  return { ...execution, state: 'held', decideBy: execution.readyAt + approvalTimeoutMs }
}

export function finished(execution: Execution, state: ExecutionState, reason: string | null = null): Execution {
  return { ...execution, state, reason, decideBy: null }
}

/** Whether a handler has it in hand, or may have. */
export function isWithHandler({ state, wasReached }: Execution): boolean {
  return state === 'running' || state === 'deferred' || (state === 'queued' && wasReached)
}

/** A reason that also says what a person must know before trying again. */
export function explained({ mayHaveRun }: Execution, reason: string): string {
  return mayHaveRun ? `${reason}; the tool may have run` : reason
}

export function afterCallEnded(before: Execution, status: Status): Execution {
  if (!isOpen(before)) return before
  const execution = { ...before, mayHaveRun: before.mayHaveRun || isWithHandler(before) }
  return finished(execution, 'abandoned', explained(execution, `the call ended as ${status} first`))
}

/** A result came in by a route. It counts as the handler's only if a handler can have made it. */
export function afterResultArrived(execution: Execution, result: Result): Execution {
  if (!isOpen(execution)) return execution
  if (!isWithHandler(execution)) return finished(execution, 'abandoned', 'a result came from elsewhere first')
  const failure = result.handlerFailure ?? (result.expectedStatus === 'FAILED' ? 'its result is empty' : null)
  return finished({ ...execution, mayHaveRun: false }, failure ? 'failed' : 'succeeded', failure)
}
