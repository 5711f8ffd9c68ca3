import { JOB, type Job, type JobOrder } from '../jobs/job.ts'
import type { Call } from '../lifecycle/call.ts'
import { sizeOf } from '../lifecycle/call.ts'
import type { Submission } from '../lifecycle/submission.ts'
import { asHeaderValue } from '../platform/client.ts'
import { idBeside, idOf } from '../store/ids.ts'

export const FORWARD_QUEUE = 'forward'

/** A queued result, with the lease to send it. */
export interface Outgoing {
  readonly call: Call
  readonly submission: Submission
  readonly job: Job
}

export function forwardOrder(call: Call): JobOrder {
  const { key } = call
  return {
    id: `${idBeside(JOB, idOf(key))}-f`,
    queue: FORWARD_QUEUE,
    payload: key,
    size: sizeOf(call),
    expiresAt: null,
  }
}

export function onBehalfOf(named: string | null, calls: readonly Call[]): string | null {
  return named ?? asHeaderValue(calls.find(({ userId }) => userId !== null)?.userId ?? null)
}

/** The request for results of one conversation. It names their run, unless they disagree on it. */
export function requestBody(outgoings: readonly [Outgoing, ...Outgoing[]]): string {
  const [{ call, submission }] = outgoings
  const [runId, otherRun] = new Set(outgoings.flatMap(({ call }) => call.runId ?? []))
  const known = JSON.stringify({ conversationKey: call.conversationKey, runId: otherRun ? undefined : runId })
  const results = `"results":[${outgoings.map(({ submission }) => submission.text).join(',')}]`
  return `{${[known.slice(1, -1), results, submission.otherFields].filter(Boolean).join(',')}}`
}
