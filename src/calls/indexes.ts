import {
  anomaliesOf,
  awaitsApproval,
  type Call,
  decisionDueAt,
  idleSince,
  openingOf,
  timerOf,
} from '../lifecycle/call.ts'
import type { Anomaly, ExecutionState } from '../lifecycle/vocabulary.ts'
import { phaseOf } from '../lifecycle/vocabulary.ts'
import type { IndexUse } from '../store/contract.ts'
import { type Entry, entry, type Index } from '../store/contract.ts'
import { idOf, label, positionAt } from '../store/ids.ts'
import { stateIndexOf } from './states.ts'
import { FAILED_AT, failureTimeOf } from './statistics/failures.ts'

// In order of creation.
export const WITHOUT_CONVERSATION: Index = { name: 'calls', value: 'without-conversation' }
// In order of the time that each one names.
export const APPROVALS: Index = { name: 'calls', value: 'approval-deadline' }
export const NOT_YET_PAST_DEADLINE: Index = { name: 'calls', value: 'watched-deadline' }
export const NOT_YET_STALLED: Index = { name: 'calls', value: 'watched-receipt' }
export const QUEUED_SINCE: Index = { name: 'calls', value: 'queued-since' }
export const OPEN_AND_IDLE_SINCE: Index = { name: 'calls', value: 'open-idle-since' }
export const FINISHED_AND_IDLE_SINCE: Index = { name: 'calls', value: 'finished-idle-since' }
export const HELD_UNTIL: Index = { name: 'runs', value: 'held-until' }
export const WAITING_TO_RUN_SINCE: Index = { name: 'runs', value: 'waiting-since' }
export const ERASED_SINCE: Index = { name: 'erased', value: 'since' }

export const INDEXED_FIELDS = ['conversationKey', 'runId', 'toolCallId', 'toolName', 'userId'] as const
export type IndexedField = (typeof INDEXED_FIELDS)[number]

const INDEX_NAMES = {
  conversationKey: 'conv',
  runId: 'run',
  toolCallId: 'id',
  toolName: 'tool',
  userId: 'user',
} as const

export const INDEX_USES: Readonly<Record<string, IndexUse>> = {
  state: 'counted',
  calls: 'counted',
  result: 'counted',
  execution: 'counted',
  ...Object.fromEntries(Object.values(INDEX_NAMES).map((name) => [name, 'lookup'])),
}

export function fieldIndex(field: IndexedField, text: string): Index {
  return { name: INDEX_NAMES[field], value: label(text) }
}

export function submissionIndex(state: string): Index {
  return { name: 'result', value: state }
}

export function anomalyIndex(anomaly: Anomaly): Index {
  return anomaly === 'no_conversation' ? WITHOUT_CONVERSATION : { name: 'anomaly', value: anomaly }
}

export function executionIndex(state: ExecutionState): Index {
  return { name: 'execution', value: state }
}

/** The calls of a tool that asked for the platform's approval, but for those that are known to run on a server. */
export function askedApprovalIndex(toolName: string): Index {
  return { name: 'asked', value: label(toolName) }
}

function timed(index: Index, time: number, { key }: Call): Entry {
  return entry(index, positionAt(time) + idOf(key))
}

export function entriesOf(call: Call, other: Call | undefined): Entry[] {
  const { key, submission, execution } = call
  if (call.erased) return [timed(ERASED_SINCE, call.changedAt, call)]
  const state = stateIndexOf(call)
  const entries = [entry(state, key)]
  for (const field of INDEXED_FIELDS) {
    const text = call[field]
    if (text !== null && !(other?.[field] === text && other.key === key && !other.erased))
      entries.push(entry(fieldIndex(field, text), key))
  }
  for (const anomaly of anomaliesOf(call)) entries.push(entry(anomalyIndex(anomaly), key))
  if (submission) entries.push(entry(submissionIndex(submission.state), key))
  if (execution) entries.push(entry(executionIndex(execution.state), key))
  if (execution?.state === 'queued') entries.push(timed(WAITING_TO_RUN_SINCE, execution.readyAt, call))
  if (execution?.decideBy != null) entries.push(timed(HELD_UNTIL, execution.decideBy, call))
  if (state.condition === 'just-started') return entries

  const opening = openingOf(call)
  if (opening?.status === 'REQUIRES_CONFIRMATION' && (opening.isClientTool || opening.serverId === null))
    entries.push(entry(askedApprovalIndex(call.toolName ?? ''), key))
  const timer = timerOf(call)
  const idle = idleSince(call)
  const failedAt = failureTimeOf(call)
  if (failedAt !== undefined) entries.push(timed(FAILED_AT, failedAt, call))
  if (submission?.state === 'queued') entries.push(timed(QUEUED_SINCE, submission.queuedAt, call))
  if (awaitsApproval(call)) entries.push(timed(APPROVALS, decisionDueAt(call) ?? Number.POSITIVE_INFINITY, call))
  if (timer && !state.overdue)
    entries.push(timed(timer.kind === 'stall' ? NOT_YET_STALLED : NOT_YET_PAST_DEADLINE, timer.from, call))
  if (idle !== undefined)
    entries.push(
      timed(phaseOf(state.status) === 'terminal' ? FINISHED_AND_IDLE_SINCE : OPEN_AND_IDLE_SINCE, idle, call),
    )
  return entries
}
