// Finds `toolCall` objects wherever they are in a body's text, as none may be dropped unseen.

import type { Span } from '../../support/json/scan.ts'
import { endOfValue, skipSpace, visitChildren } from '../../support/json/scan.ts'
import type { JsonRecord } from '../../support/json/values.ts'

/** A key may also be spelled with escapes, so any escaped letter is worth a closer look. */
const SIGN_OF_ONE = /"tool(?:Call|_call)"\s*:\s*\{|\\u00[4-7]/

export const isToolCallKey = (key: string): boolean => key === 'toolCall' || key === 'tool_call'

/** One within another, as in a tool's arguments, is that one's data, and does not count. */
function countToolCalls(text: string): number {
  let count = 0
  const visit = (key: string, at: number): number => {
    const first = text.charAt(at)
    if (first === '{' && isToolCallKey(key)) count++
    else if (first === '{' || first === '[') return visitChildren(text, at, visit)
    return endOfValue(text, at)
  }
  visit('', skipSpace(text, 0))
  return count
}

export function holdsToolCall(text: string): boolean {
  return SIGN_OF_ONE.test(text) && countToolCalls(text) > 0
}

/** `known` is the one that was read. Its payload may have it under both names, as protobuf JSON allows. */
export function holdsAnotherToolCall(text: string, known: Span, payload: JsonRecord): boolean {
  if (!SIGN_OF_ONE.test(text.slice(0, known[0])) && !SIGN_OF_ONE.test(text.slice(known[1]))) return false
  return countToolCalls(text) > (payload.toolCall && payload.tool_call ? 2 : 1)
}
