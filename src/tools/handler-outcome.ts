import type { HandlerOutcome } from '../lifecycle/run.ts'
import { isMarkedFailed, OUTCOME_HEADER, readToolAnswer } from '../results/tool-answer.ts'
import { attempt, Unreadable } from '../support/json/parse.ts'
import type { Answer, NoAnswer } from '../support/outgoing/answer.ts'
import { describeOutcome, headerOf, retryAfterOf } from '../support/outgoing/answer.ts'
import { isSuccess } from '../support/outgoing/statuses.ts'

const HANDLER = 'the tool handler'

const refused = (failure: string): HandlerOutcome => ({ kind: 'answered', resultJson: null, failure })
const unusable = (why: string): HandlerOutcome => refused(`the tool ran, but its handler's answer ${why}`)

function readSuccess(answer: Answer): HandlerOutcome {
  const marked = headerOf(answer, OUTCOME_HEADER)
  if (answer.status === 202 && !isMarkedFailed(marked)) return { kind: 'deferred' }
  if (answer.flaw === 'cut off') return { kind: 'may have run', failure: `${HANDLER}'s answer was cut off` }
  if (answer.flaw) return unusable(`is ${answer.flaw === 'too large' ? 'larger than MAX_BODY_BYTES' : answer.flaw}`)
  const given = attempt(() => readToolAnswer(answer.body, marked))
  if (given instanceof Unreadable) return unusable(`cannot be read: ${given.message}`)
  if (given.isText && !given.failure && /^text\/html\b/i.test(headerOf(answer, 'content-type') ?? ''))
    return refused(`${HANDLER} answered with a web page, as a proxy or a login would`)
  return { kind: 'answered', resultJson: given.resultJson, failure: given.failure }
}

export function outcomeOf(answer: Answer | NoAnswer): HandlerOutcome {
  const failure = describeOutcome(HANDLER, answer)
  if (answer.status === undefined)
    return { kind: answer.cause === 'unreachable' ? 'did not run' : 'may have run', failure }
  const { status } = answer
  if (isSuccess(status)) return readSuccess(answer)
  // A proxy also answers 503 when it loses the handler in mid-request, but only a handler says when to come back.
  if (status === 429 || (status === 503 && retryAfterOf(answer) !== undefined)) return { kind: 'did not run', failure }
  if (status >= 500) return { kind: status === 500 ? 'crashed' : 'may have run', failure }
  return refused(status < 400 ? `${failure}, a redirect that is not followed: give its final URL` : failure)
}

/** The handler's own words on a failure, or else toolhook's. */
export function detailOf(answer: Answer | NoAnswer, { failure }: HandlerOutcome): string | null {
  if (!failure) return null
  return answer.status === undefined ? answer.reason : answer.body.toString().trim() || null
}
