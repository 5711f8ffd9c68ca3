import type { Call } from '../lifecycle/call.ts'
import type { Result } from '../lifecycle/submission.ts'
import { attempt, decodeBody, parseJson, Unreadable } from '../support/json/parse.ts'
import { isEmptyObject, isRecord } from '../support/json/values.ts'
import { type Answer, describeOutcome, type NoAnswer } from '../support/outgoing/post.ts'
import { isSuccess } from '../support/outgoing/statuses.ts'

const HANDLER = 'the tool handler'

/** These alone show that the handler did not run the tool. */
export function mayTryAgain(answer: Answer | NoAnswer): boolean {
  return answer.status === undefined ? answer.cause === 'unreachable' : answer.status === 429 || answer.status === 503
}

function result({ toolCallId, toolName }: Call, resultJson: string | null, handlerFailure: string | null): Result {
  const names = JSON.stringify({ toolCallId, toolName })
  return {
    text: resultJson === null ? names : `${names.slice(0, -1)},"resultJson":${resultJson}}`,
    expectedStatus: resultJson === null ? 'FAILED' : 'COMPLETED',
    otherFields: '',
    onBehalfOf: null,
    handlerFailure,
  }
}

export function failedResult(call: Call, reason: string): Result {
  return result(call, null, `${HANDLER}: ${reason}`)
}

/** The platform records an empty resultJson as FAILED, so any success but a non-empty object is wrapped in one. */
export function resultFrom(call: Call, answer: Answer | NoAnswer): Result {
  if (answer.status === undefined || !isSuccess(answer.status))
    return result(call, null, describeOutcome(HANDLER, answer))
  const { body } = answer
  if (!body) return failedResult(call, 'the answer was cut off, or is larger than MAX_BODY_BYTES')
  const parsed = attempt(() => parseJson(decodeBody(body).trim() || 'null'))
  if (parsed instanceof Unreadable) return failedResult(call, parsed.message)
  const { text, value } = parsed
  return result(call, isRecord(value) && !isEmptyObject(text) ? text : `{"result":${text}}`, null)
}
