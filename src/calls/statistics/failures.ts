import { type Call, endingOf } from '../../lifecycle/call.ts'
import type { Index } from '../../store/contract.ts'

export const FAILED_AT: Index = { name: 'failures', value: 'all' }

/** A tool that says why it failed ends its call as COMPLETED, so the execution counts as well as the status. */
export function failureTimeOf(call: Call): number | undefined {
  const ending = endingOf(call)
  if (ending?.status !== 'FAILED' && ending?.status !== 'TIMED_OUT' && call.execution?.state !== 'failed')
    return undefined
  // A sender whose clock is ahead must not keep one failure at the top.
  return ending ? Math.min(ending.occurredAt, ending.receivedAt) : call.submission?.queuedAt
}
