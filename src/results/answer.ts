import { ApiError } from '../support/errors.ts'
import { attempt, parseJson, Unreadable } from '../support/json/parse.ts'
import type { Answer, NoAnswer } from '../support/outgoing/answer.ts'
import { isSuccess } from '../support/outgoing/statuses.ts'
import type { Handled } from './results.ts'
import type { ResultReport, ResultsAnswer } from './schemas.ts'
import type { Taken } from './taken.ts'

const isStale = ({ verdict }: Taken): boolean => verdict === 'call_finished' || verdict === 'already_submitted'

function reportsOf([taken, forwarded]: Handled): ResultReport[] {
  return taken.map((each) => {
    const { call, expectedStatus } = each
    const submission = forwarded?.submissions.get(call.key) ?? call.submission
    return {
      toolCallId: call.toolCallId,
      callKey: call.key,
      state: isStale(each) || !submission ? 'superseded' : submission.state,
      expectedStatus,
    }
  })
}

/** Without an answer, it is an earlier request with the same Idempotency-Key that the platform refused. */
function rejection(answer: Answer | NoAnswer | undefined, results: readonly ResultReport[]): ApiError {
  if (answer?.status === undefined)
    return new ApiError('upstream_rejected', 'the platform refused these results', 400, JSON.stringify({ results }))
  const { status, body } = answer
  const text = body.toString()
  const message = `the platform refused the results with ${status}`
  return new ApiError(
    'upstream_rejected',
    message,
    status < 400 ? 502 : status,
    attempt(() => parseJson(text)) instanceof Unreadable ? JSON.stringify(text) : text,
  )
}

/** Throws the errors that every result route shares. */
function reportsUnlessRefused(handled: Handled): ResultReport[] {
  const [taken, forwarded] = handled
  const results = reportsOf(handled)
  if (results.every(({ state }) => state === 'superseded')) {
    if (taken.some(({ verdict }) => verdict === 'already_submitted'))
      throw new ApiError('already_submitted', 'a different result was submitted already')
    throw new ApiError('call_finished', 'each of these calls has ended without this result')
  }
  if (results.some(({ state }) => state === 'rejected')) throw rejection(forwarded?.answer, results)
  return results
}

export function plainAnswer(handled: Handled): { status: 200 | 202; body: ResultsAnswer } {
  const results = reportsUnlessRefused(handled)
  const isDone = results.every(({ state }) => state === 'delivered' || state === 'superseded')
  return { status: isDone ? 200 : 202, body: { results } }
}

/** The platform's own answer, which is the point of the -sync route. */
export function syncAnswer(handled: Handled): Answer {
  const results = reportsUnlessRefused(handled)
  const answer = handled[1]?.answer
  if (answer?.status !== undefined && isSuccess(answer.status) && !answer.flaw) return answer
  if (!answer && !results.some(({ state }) => state === 'queued'))
    throw new ApiError('already_submitted', 'these results were submitted already', 410, JSON.stringify({ results }))
  const timedOut = answer && answer.status === undefined && answer.cause === 'timeout'
  const message = "the platform's answer did not come; the results are stored, and any that are queued go on"
  throw new ApiError('upstream_unavailable', message, timedOut ? 504 : 502, JSON.stringify({ results }))
}
