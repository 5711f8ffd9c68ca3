import type { Job, JobOrder } from '../jobs/job.ts'
import { JOB } from '../jobs/job.ts'
import type { Call } from '../lifecycle/call.ts'
import { sizeOf } from '../lifecycle/call.ts'
import type { Submission } from '../lifecycle/submission.ts'
import { textToSend } from '../lifecycle/submission.ts'
import { idBeside, idOf } from '../store/ids.ts'

export const FORWARD_QUEUE = 'forward'

/** A queued result, with the lease to send it. */
export interface Outgoing {
  readonly call: Call
  readonly submission: Submission
  readonly job: Job
}

export type Outgoings = readonly [Outgoing, ...Outgoing[]]

export function forwardOrder(call: Call): JobOrder {
  return {
    id: `${idBeside(JOB, idOf(call.key))}-f`,
    queue: FORWARD_QUEUE,
    payload: call.key,
    size: sizeOf(call),
    expiresAt: null,
  }
}

/** `call` has a queued result, and has been saved. */
export function outgoingOf(call: Call, job: Job): Outgoing {
  return { call, submission: call.submission as Submission, job }
}

/** The request for results of one conversation. It names their run, unless they disagree on it. */
export function requestBody(outgoings: Outgoings): string {
  const [{ call, submission }] = outgoings
  const [runId, otherRun] = new Set(outgoings.flatMap(({ call }) => call.runId ?? []))
  const known = JSON.stringify({ conversationKey: call.conversationKey, runId: otherRun ? undefined : runId })
  const results = `"results":[${outgoings.map(({ submission }) => textToSend(submission)).join(',')}]`
  return `{${[known.slice(1, -1), results, submission.otherFields].filter(Boolean).join(',')}}`
}
