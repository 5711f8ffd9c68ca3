// What the platform's listing says about a call. The platform keeps numbers as doubles, so they compare as such.

import type { PendingTool } from '../platform/listing.ts'
import type { Call, Subject } from './call.ts'
import { argumentSourceOf, asHeldBy, isTerminal, listedArgumentsToCompare } from './call.ts'
import { argumentsToCompare } from './event.ts'
import type { Comparable } from './seal.ts'
import { isSameValue } from './seal.ts'

/** Null when any would do: the call is known only by its result, or the platform's approver may have edited them. */
function finalArgumentsOf(call: Call): Comparable | null {
  if (call.listedArguments !== null) return listedArgumentsToCompare(call)
  const source = argumentSourceOf(call)
  return source && (source.status === 'EXECUTING' || (isTerminal(source) && source.argumentsSpan))
    ? argumentsToCompare(source)
    : null
}

export function hasIdAndNameOf({ id, name }: PendingTool, subject: Subject & Partial<Pick<Call, 'erased'>>): boolean {
  const holder = { erased: subject.erased ?? null }
  return asHeldBy(holder, id) === subject.toolCallId && asHeldBy(holder, name) === subject.toolName
}

/** Other arguments under the same id and name mean another call. */
export function isListedAs(call: Call, tool: PendingTool): boolean {
  if (!hasIdAndNameOf(tool, call)) return false
  const known = finalArgumentsOf(call)
  return (
    known === null ||
    tool.argumentsJson === null ||
    isSameValue({ text: tool.argumentsJson, seal: null }, known, 'asDoubles')
  )
}

export function isListed(call: Call, tools: readonly PendingTool[]): boolean {
  return tools.some((tool) => isListedAs(call, tool))
}

/** Whether the listing shows the very arguments that this call is known to have. */
export function isListedByArguments(call: Call, tools: readonly PendingTool[]): boolean {
  return finalArgumentsOf(call) !== null && isListed(call, tools)
}
