import type { PendingTool } from '../platform/listing.ts'
import { type Call, endingOf, type Subject } from './call.ts'
import { hasIdAndNameOf } from './listed.ts'
import { isSameValue } from './seal.ts'
import { find, SEARCHES } from './search.ts'
import { isGivenUp, isUndelivered, type Result, resultToCompare } from './submission.ts'

export type ResultVerdict = 'new' | 'repeat' | 'call_finished' | 'already_submitted'

export type ResultPlacement =
  | { readonly verdict: 'unannounced'; readonly call?: undefined }
  | {
      readonly verdict: ResultVerdict | 'tool_name_mismatch'
      readonly call: Call
    }

export const SEARCHES_FOR_RESULT = [SEARCHES.newestOpen, SEARCHES.newestFinished, SEARCHES.underWayByAnyName]

function isSameResult(a: Result, b: Result): boolean {
  return isSameValue(resultToCompare(a), resultToCompare(b), 'exact')
}

/** Where a result belongs, by what is known here. */
export function placeResult(calls: readonly Call[], subject: Subject, result: Result): ResultPlacement {
  const call = find(calls, SEARCHES.newestOpen, subject) ?? find(calls, SEARCHES.newestFinished, subject)
  if (!call) {
    const other = find(calls, SEARCHES.underWayByAnyName, subject)
    const isMisnamed = other?.toolName && !other.erased && other.toolName !== subject.toolName
    return isMisnamed ? { verdict: 'tool_name_mismatch', call: other } : { verdict: 'unannounced' }
  }
  return { verdict: verdictOn(call, result), call }
}

/** What becomes of a result that is for this call. */
export function verdictOn(call: Call, result: Result): ResultVerdict {
  const { submission } = call
  if (submission && !isUndelivered(submission) && isSameResult(submission, result)) return 'repeat'
  if (endingOf(call) || call.erased) return 'call_finished'
  return submission && !isGivenUp(submission) ? 'already_submitted' : 'new'
}

/** Whether the result may instead be for a new call that reuses the id, which only the platform can say. */
export function mayBeForNewCall({ verdict, call }: ResultPlacement): boolean {
  if (!call) return false
  const state = call.submission?.state
  return (
    verdict === 'tool_name_mismatch' ||
    Boolean(endingOf(call) || call.erased) ||
    state === 'delivered' ||
    state === 'unconfirmed' ||
    state === 'superseded'
  )
}

export function findListed(tools: readonly PendingTool[], subject: Subject): PendingTool | undefined {
  return tools.find((tool) => hasIdAndNameOf(tool, subject))
}
