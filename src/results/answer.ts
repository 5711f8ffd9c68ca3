import { ApiError } from '../support/errors.ts'
import { attempt, parseJson, Unreadable } from '../support/json/parse.ts'
import type { Answer } from '../support/outgoing/post.ts'
import { isSuccess } from '../support/outgoing/statuses.ts'
import type { Forwarded } from './forwarder.ts'
import type { Taken } from './intake.ts'
import type { ResultReport, ResultsAnswer } from './schemas.ts'

const isSuperseded = ({ verdict }: Taken): boolean => verdict === 'call_finished' || verdict === 'already_submitted'

function reportsOf(taken: readonly Taken[], forwarded: Forwarded | undefined): ResultReport[] {
  const sent = [...(forwarded?.submissions ?? [])]
  return taken.map((each) => {
    const submission = each.outgoing ? sent.shift() : each.call.submission
    return {
      toolCallId: each.subject.toolCallId,
      callKey: each.call.key,
      state: isSuperseded(each) || !submission ? 'superseded' : submission.state,
      expectedStatus: each.result.expectedStatus,
    }
  })
}

function rejection({ status, body }: Answer): ApiError {
  const text = body?.toString() ?? ''
  const details = attempt(() => parseJson(text)) instanceof Unreadable ? JSON.stringify(text) : text
  const message = `the platform refused the results with ${status}`
  return new ApiError('upstream_rejected', message, status < 400 ? 502 : status, details)
}

/** The refusals that both routes share. */
function refuseUnlessTaken(taken: readonly Taken[], forwarded: Forwarded | undefined): void {
  if (taken.every(({ verdict }) => verdict === 'call_finished'))
    throw new ApiError('call_finished', 'each of these calls has ended without this result')
  if (taken.every(isSuperseded)) throw new ApiError('already_submitted', 'a different result was submitted already')
  if (forwarded?.answer.status !== undefined && forwarded.submissions.some(({ state }) => state === 'rejected'))
    throw rejection(forwarded.answer)
}

export function plainAnswer(
  taken: readonly Taken[],
  forwarded: Forwarded | undefined,
): { status: 200 | 202; body: ResultsAnswer } {
  refuseUnlessTaken(taken, forwarded)
  const results = reportsOf(taken, forwarded)
  const isDone = taken.every((each, n) => isSuperseded(each) || results[n]?.state === 'delivered')
  return { status: isDone ? 200 : 202, body: { results } }
}

/** The platform's own answer, which is the point of the -sync route. */
export function syncAnswer(taken: readonly Taken[], forwarded: Forwarded | undefined): Answer & { body: Buffer } {
  refuseUnlessTaken(taken, forwarded)
  const answer = forwarded?.answer
  if (answer?.status !== undefined && isSuccess(answer.status) && answer.body) return { ...answer, body: answer.body }
  const results = reportsOf(taken, forwarded)
  if (!answer && !results.some(({ state }) => state === 'queued'))
    throw new ApiError('already_submitted', 'these results were submitted already')
  const timedOut = answer && answer.status === undefined && answer.cause === 'timeout'
  const message = "the platform's answer did not come; the results are stored, and any that are queued go on"
  throw new ApiError('upstream_unavailable', message, timedOut ? 504 : 502, JSON.stringify({ results }))
}
