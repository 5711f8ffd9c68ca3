// What a call in the platform's listing means for the calls that are known, when its tool has a handler.

import type { PendingTool } from '../platform/listing.ts'
import type { Call } from './call.ts'
import { awaitedSince, endingOf, hasRealArguments, openingOf, statusOf, withExecution } from './call.ts'
import { finished, isOpen, newExecution } from './execution.ts'
import { isListedAs, isListedAsAsked, mayBeEdited } from './listed.ts'
import type { RunPolicy } from './run.ts'
import { ONLY_MASKED, planned } from './run.ts'
import type { Sighting } from './sightings.ts'
import { wasDropped } from './sightings.ts'

export type ListedPlacement =
  { readonly verdict: 'nothing to do' | 'new' } | { readonly verdict: 'runs'; readonly call: Call }

const NOTHING_TO_DO: ListedPlacement = { verdict: 'nothing to do' }

/** Whether the platform may still be waiting for it, as far as is known here. */
function isUnfinished(call: Call): boolean {
  if (call.erased) return false
  return call.execution ? isOpen(call.execution) : !call.submission && awaitedSince(call) !== undefined
}

function finishedAt(call: Call): number {
  return Math.min(endingOf(call)?.receivedAt ?? call.changedAt, call.submission?.queuedAt ?? call.changedAt)
}

/** When it finished, if this change has finished it or made that time earlier. */
export function newlyFinishedAt(before: Call | undefined, call: Call): number | undefined {
  if (isUnfinished(call)) return undefined
  const at = finishedAt(call)
  return !before || isUnfinished(before) || at < finishedAt(before) ? at : undefined
}

/** Whether it waits for a decision on the platform, after which no event will say that it may run. */
export function awaitsPlatformApproval(call: Call): boolean {
  return !call.execution && isUnfinished(call) && statusOf(call) === 'REQUIRES_CONFIRMATION'
}

/** Without a status, the listing may be showing a call that nobody has approved. */
function isClearedToRun(tool: PendingTool, call: Call | undefined, toolAsksApproval: boolean): boolean {
  if (tool.status !== undefined) return tool.status === 'EXECUTING'
  if (tool.hasApprovalDeadline) return false
  return call ? statusOf(call) === 'EXECUTING' : !toolAsksApproval
}

export interface ListedEvidence {
  /** The latest calls with its conversation, id and name, oldest first. */
  readonly namesakes: readonly Call[]
  readonly createdAt: (call: Call) => number
  readonly sighting: Sighting
  /** Whether a retained call of that tool asked for the platform's approval. */
  readonly toolAsksApproval: boolean
}

export function placeListed(tool: PendingTool, evidence: ListedEvidence): ListedPlacement {
  const { namesakes, createdAt, sighting, toolAsksApproval } = evidence
  const equal = namesakes.filter((call) => isListedAs(call, tool))
  const unfinished = equal.filter(isUnfinished)
  if (unfinished.some(({ execution }) => execution)) return NOTHING_TO_DO

  const open = unfinished.findLast((call) => isListedAsAsked(call, tool)) ?? unfinished.at(-1)
  // A call that asked for approval equals any arguments, but one that asked for these very ones is the better fit.
  const isOutranked = (call: Call): boolean =>
    open !== undefined && isListedAsAsked(open, tool) && mayBeEdited(call) && !isListedAsAsked(call, tool)
  const mayLinger = (call: Call): boolean =>
    !isUnfinished(call) && !isOutranked(call) && !wasDropped(sighting, createdAt(call), finishedAt(call))
  if (equal.some(mayLinger) || !isClearedToRun(tool, open, toolAsksApproval)) return NOTHING_TO_DO
  return open ? { verdict: 'runs', call: open } : { verdict: 'new' }
}

/**
 * Gives a listed call its execution. Its start may have come already, to a replica that had no handler for it.
 * An event has every digit of the arguments, but not what REDACT has masked, nor what an approver has edited.
 */
export function plannedAsListed(call: Call, tool: PendingTool, policy: RunPolicy, now: number): Call {
  const opening = openingOf(call)
  const hasStarted = opening?.status === 'EXECUTING'
  const startedAt = hasStarted ? Math.min(opening.occurredAt, now) : now
  const changed = { ...call, changedAt: now }
  if (opening && hasRealArguments(call) && (hasStarted || tool.argumentsJson === null))
    return planned(changed, policy, 'event', startedAt)
  if (opening && tool.argumentsJson === null)
    return withExecution(call, finished(newExecution(startedAt, 'event'), 'abandoned', ONLY_MASKED), now)
  return planned({ ...changed, listedArguments: tool.argumentsJson }, policy, 'listing', startedAt)
}
