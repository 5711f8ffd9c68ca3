import type { PendingTool } from '../platform/client.ts'
import { sameJson, sameJsonAsDoubles } from '../support/json/equality.ts'
import { EMPTY_OBJECT } from '../support/json/values.ts'
import { argumentsOf, type Call, endingOf, openingOf, type Subject } from './call.ts'
import { find, SEARCHES } from './search.ts'
import { fieldOf, isGivenUp, isUndelivered, type Result } from './submission.ts'

export type ResultPlacement =
  | { readonly verdict: 'unannounced'; readonly call?: undefined }
  | {
      readonly verdict: 'new' | 'repeat' | 'call_finished' | 'already_submitted' | 'tool_name_mismatch'
      readonly call: Call
    }

export const SEARCHES_FOR_RESULT = [SEARCHES.newestOpen, SEARCHES.newestFinished, SEARCHES.underWayByAnyName]

function isSameResult(a: Result, b: Result): boolean {
  return sameJson(fieldOf(a, 'resultJson') ?? EMPTY_OBJECT, fieldOf(b, 'resultJson') ?? EMPTY_OBJECT)
}

/** Where a result belongs, by what is known here. */
export function placeResult(calls: readonly Call[], subject: Subject, result: Result): ResultPlacement {
  const call = find(calls, SEARCHES.newestOpen, subject) ?? find(calls, SEARCHES.newestFinished, subject)
  if (!call) {
    const other = find(calls, SEARCHES.underWayByAnyName, subject)
    const isMisnamed = other?.toolName && other.toolName !== subject.toolName
    return isMisnamed ? { verdict: 'tool_name_mismatch', call: other } : { verdict: 'unannounced' }
  }
  const { submission } = call
  if (submission && !isUndelivered(submission) && isSameResult(submission, result)) return { verdict: 'repeat', call }
  if (endingOf(call)) return { verdict: 'call_finished', call }
  return { verdict: submission && !isGivenUp(submission) ? 'already_submitted' : 'new', call }
}

/** Whether the result may instead be for a new call that reuses the id, which only the platform can say. */
export function mayBeForNewCall({ verdict, call }: ResultPlacement): boolean {
  if (!call) return false
  const state = call.submission?.state
  return verdict === 'tool_name_mismatch' || Boolean(endingOf(call)) || state === 'delivered' || state === 'unconfirmed'
}

export function findListed(tools: readonly PendingTool[], subject: Subject): PendingTool | undefined {
  return tools.find(({ id, name }) => id === subject.toolCallId && name === subject.toolName)
}

/** Other arguments under the same id and name mean the next call, which must not get this one's result. */
export function isStillPending(call: Call, tools: readonly PendingTool[]): boolean {
  const listed = findListed(tools, call)
  if (!listed) return false
  const opening = openingOf(call)
  const argumentsAreFinal = opening ? opening.status === 'EXECUTING' && opening.argumentsSpan : call.listedArguments
  return !argumentsAreFinal || !listed.argumentsJson || sameJsonAsDoubles(listed.argumentsJson, argumentsOf(call))
}
