// What the platform's listing says about a call. The platform keeps numbers as doubles, so they compare as such.

import type { PendingTool } from '../platform/listing.ts'
import { digest, digestOfJsonAsDoubles } from '../support/json/equality.ts'
import { EMPTY_OBJECT } from '../support/json/values.ts'
import type { Call, Subject } from './call.ts'
import { argumentSourceOf, asHeldBy, isTerminal, listedArgumentsToCompare } from './call.ts'
import { argumentsToCompare } from './event.ts'
import type { Comparable } from './seal.ts'
import { isSameValue, keyed } from './seal.ts'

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

/** Whether the call asked for the platform's approval, and it is not known what the approver made of its arguments. */
export function mayBeEdited(call: Call): boolean {
  return finalArgumentsOf(call) === null && argumentSourceOf(call)?.status === 'REQUIRES_CONFIRMATION'
}

/** Whether the listing shows the arguments that the model gave the call. */
export function isListedAsAsked(call: Call, tool: PendingTool): boolean {
  const source = argumentSourceOf(call)
  const listed = { text: tool.argumentsJson ?? EMPTY_OBJECT, seal: null }
  return source !== undefined && isSameValue(listed, argumentsToCompare(source), 'asDoubles')
}

export function isListedForApproval({ status }: PendingTool): boolean {
  return status === 'REQUIRES_CONFIRMATION'
}

/** What tells a listed call from the others in its conversation, for where its text must not be kept. */
export interface ListedDigests {
  readonly ofIdAndName: string
  /** Null matches any. */
  readonly ofArguments: string | null
}

const digestOfIdAndName = (id: string, name: string | null): string => digest(JSON.stringify([id, name]))

export function digestsOfListed({ id, name, argumentsJson }: PendingTool): ListedDigests {
  return {
    ofIdAndName: digestOfIdAndName(id, name),
    ofArguments: argumentsJson && digestOfJsonAsDoubles(argumentsJson),
  }
}

export function digestsMatch(a: ListedDigests, b: ListedDigests): boolean {
  if (a.ofIdAndName !== b.ofIdAndName) return false
  return a.ofArguments === null || b.ofArguments === null || a.ofArguments === b.ofArguments
}

/** As `isListedAs`, for a listed call of which only the digests are left. */
export function hasListedDigests(call: Call, { ofIdAndName, ofArguments }: ListedDigests): boolean {
  if (ofIdAndName !== digestOfIdAndName(call.toolCallId, call.toolName)) return false
  const known = finalArgumentsOf(call)
  if (known === null || ofArguments === null) return true
  const { seal, text } = known
  return seal ? seal.asDoubles === keyed(seal.key, ofArguments) : digestOfJsonAsDoubles(text) === ofArguments
}
