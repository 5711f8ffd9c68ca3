// A run's attempts, and what each outcome makes of its call. The one rule behind them all: a tool that may have run
// is asked again only if it is idempotent.

import type { Listing } from '../platform/listing.ts'
import { MINUTE } from '../support/units.ts'
import type { Call } from './call.ts'
import { hasRealArguments, isClientTool, openingOf, statusOf, withExecution, withSubmission } from './call.ts'
import type { Execution, HandlerAttempt } from './execution.ts'
import { explained, finished, gated, newExecution } from './execution.ts'
import { isListed } from './listed.ts'
import { queue, requeue, resultFor } from './submission.ts'

export const TOO_OLD = 'it had not run when TOOL_MAX_AGE passed'
export const ONLY_MASKED = 'REDACT masked its arguments before it had a run, and no listing has given them'

const RETRY_FOR_MS = 2 * MINUTE
const ATTEMPTS_REMEMBERED = 10
const OUTCOME_UNKNOWN = JSON.stringify({
  error: 'The tool did not report back. It may have taken effect, so check before trying again.',
  outcomeUnknown: true,
})

export interface RunPolicy {
  readonly idempotent: boolean
  /** Null for a tool that needs no approval. */
  readonly approvalTimeoutMs: number | null
}

/** What a handler's answer, or the lack of one, says. */
export type HandlerOutcome =
  /** `resultJson` is null for an empty result. */
  | { readonly kind: 'answered'; readonly resultJson: string | null; readonly failure: string | null }
  | { readonly kind: 'deferred'; readonly failure?: undefined }
  | { readonly kind: 'did not run' | 'crashed' | 'may have run'; readonly failure: string }

export interface Attempted {
  readonly outcome: HandlerOutcome
  readonly attempt: HandlerAttempt
  /** When the next attempt would be, should there be one. */
  readonly retryAt: number
}

/** Whether the call has only now become one that toolhook could run. */
export function hasJustStarted(before: Call | undefined, call: Call): boolean {
  if (call.execution || call.submission || call.conversationKey === null || call.toolName === null) return false
  return statusOf(call) === 'EXECUTING' && isClientTool(call) && !(before && openingOf(before))
}

/** Gives a call its execution. */
export function planned(call: Call, policy: RunPolicy, from: Execution['argumentsFrom'], startedAt: number): Call {
  return { ...call, execution: gated(newExecution(startedAt, from), policy.approvalTimeoutMs) }
}

/** Ends the execution, and queues what the platform is to be told. */
export function concluded(call: Call, execution: Execution, resultJson: string | null, now: number): Call {
  const submission = queue(resultFor(call, resultJson, execution.reason, 'handler'), now, null)
  const recheck = execution.wasRestored ? 'may-be-applied' : null
  return withSubmission({ ...call, execution }, { ...submission, recheck }, now)
}

function failed(call: Call, execution: Execution, reason: string, now: number): Call {
  const told = execution.mayHaveRun ? OUTCOME_UNKNOWN : null
  return concluded(call, finished(execution, 'failed', explained(execution, reason)), told, now)
}

/** Gives up a run that is waiting. The model is told only if an earlier attempt may have taken effect. */
export function givenUp(call: Call, reason: string, now: number): Call {
  const { execution } = call
  if (execution?.state !== 'queued') return call
  return execution.mayHaveRun
    ? failed(call, execution, reason, now)
    : withExecution(call, finished(execution, 'abandoned', reason), now)
}

export function givenUpIfTooOld(call: Call, maxAgeMs: number, now: number): Call {
  const isTooOld = call.execution !== null && now - call.execution.readyAt >= maxAgeMs
  return isTooOld ? givenUp(call, TOO_OLD, now) : call
}

/** What becomes of a queued run whose turn has come, under the settings that hold now. */
export function reviewed(call: Call, policy: RunPolicy | undefined, maxAgeMs: number, now: number): Call {
  const { execution } = call
  if (execution?.state !== 'queued') return call
  if (!policy) return givenUp(call, 'its tool no longer has a handler', now)
  if (!hasRealArguments(call)) return givenUp(call, ONLY_MASKED, now)
  if (execution.wasReached && !policy.idempotent)
    return failed(call, execution, 'its tool is no longer idempotent', now)
  return givenUpIfTooOld(withExecution(call, gated(execution, policy.approvalTimeoutMs), now), maxAgeMs, now)
}

/** Time has passed in which the platform may have stopped waiting, or someone else may have run the tool. */
export function mustBeListed({ decision, wasRestored }: Execution): boolean {
  return decision !== null || wasRestored
}

/** Leaves the run queued only if it may go on. A listing that failed says nothing, so it is not passed here. */
export function heldAgainst(call: Call, listing: Exclude<Listing, { kind: 'failed' }>, now: number): Call {
  if (listing.kind === 'listed')
    return isListed(call, listing.tools) ? call : givenUp(call, 'the platform no longer lists the call as pending', now)
  return call.execution?.wasRestored
    ? givenUp(call, 'it was restored from a backup, and no listing shows that it has not run since', now)
    : call
}

/** This must be durable before the request leaves. */
export function begun(call: Call, execution: Execution, now: number): Call {
  return withExecution(
    call,
    { ...execution, state: 'running', firstAttemptAt: execution.firstAttemptAt ?? now, lastAttemptAt: now },
    now,
  )
}

function noting(execution: Execution, attempt: HandlerAttempt): Execution {
  return { ...execution, attempts: [...execution.attempts, attempt].slice(-ATTEMPTS_REMEMBERED) }
}

/** Whoever was running it died or lost the job, perhaps in mid-request. */
export function interrupted(call: Call, policy: RunPolicy | undefined, now: number): Call {
  if (call.execution?.state !== 'running') return call
  const detail = 'toolhook stopped in mid-request'
  const attempt = { at: call.execution.lastAttemptAt ?? now, durationMs: null, status: null, detail }
  const execution = { ...noting(call.execution, attempt), wasReached: true, mayHaveRun: true }
  return policy?.idempotent
    ? withExecution(call, { ...execution, state: 'queued' }, now)
    : failed(call, execution, detail, now)
}

/** A run that has ended meanwhile, by its callback or its call's end, only notes the attempt. */
export function afterHandler(
  call: Call,
  { outcome, attempt, retryAt }: Attempted,
  { idempotent }: RunPolicy,
  now: number,
): Call {
  if (!call.execution) return call
  const noted = noting(call.execution, attempt)
  if (noted.state !== 'running') return withExecution(call, noted, now)
  if (outcome.kind === 'deferred') return withExecution(call, { ...noted, state: 'deferred' }, now)
  if (outcome.kind === 'answered') {
    const { failure, resultJson } = outcome
    if (failure && resultJson === null) return failed(call, noted, failure, now)
    return concluded(
      call,
      finished({ ...noted, mayHaveRun: false }, failure ? 'failed' : 'succeeded', failure),
      resultJson,
      now,
    )
  }
  const execution = {
    ...noted,
    wasReached: noted.wasReached || outcome.kind !== 'did not run',
    mayHaveRun: noted.mayHaveRun || outcome.kind === 'may have run',
  }
  const mayRepeat = outcome.kind === 'did not run' || idempotent
  if (mayRepeat && retryAt <= (execution.firstAttemptAt ?? now) + RETRY_FOR_MS)
    return withExecution(call, { ...execution, state: 'queued' }, now)
  return failed(call, execution, outcome.failure, now)
}

/** The platform cannot take the handler's result, so an empty one follows, or the agent would wait in vain. */
export function afterUnusableResult(call: Call, status: number | undefined, now: number): Call {
  const { submission, execution } = call
  const isUnusable = status === 400 || status === 413 || status === 422
  if (!isUnusable || !execution || submission?.state !== 'rejected') return call
  if (submission.source !== 'handler' || submission.expectedStatus === 'FAILED') return call
  const reason = `the platform refused its result with ${status}`
  const emptied = requeue(
    { ...submission, ...resultFor(call, null, reason, 'handler'), takenAt: submission.queuedAt + 1 },
    now,
  )
  const hadSucceeded = execution.state === 'succeeded'
  const after = hadSucceeded
    ? finished({ ...execution, mayHaveRun: true }, 'failed', `the tool ran, but ${reason}`)
    : execution
  return withSubmission({ ...call, execution: after }, emptied, now)
}
