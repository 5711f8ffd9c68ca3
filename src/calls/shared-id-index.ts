// A call that shares its conversation and id with others, and is not in their summary, is listed under each search
// that would find it. So placing an event reads a few of them, however many there are.
import type { Call, Erased, Subject } from '../lifecycle/call.ts'
import type { CallEvent } from '../lifecycle/event.ts'
import type { Scope, Search } from '../lifecycle/search.ts'
import { ANY_RUN, SEARCHES, scopesOfCall, scopesOfSubject } from '../lifecycle/search.ts'
import type { Entry, Range } from '../store/contract.ts'
import { digest } from '../support/json/equality.ts'

/** Format 1 had the searches up to `l`. The others are under another name, so that its calls are added to them. */
const nameFor = ({ code }: Search): string => (code <= 'l' ? 'family' : 'same-id')

/** Spells each scope once, as a digest is costly and the searches share their scopes. */
function scopeSpeller({ conversationKey, toolCallId }: Subject): (scope: Scope) => string {
  const digests = new Map<string, string>()
  return (scope) => digests.getOrInsertComputed(JSON.stringify([conversationKey, toolCallId, ...scope]), digest)
}

/** What `Erased.scopes` holds. */
export function spelledScopesOf(call: Call): Erased['scopes'] {
  return [...scopesOfCall(call, SEARCHES.alike), []].map((scope) => scopeSpeller(call)(scope as Scope)) as [
    string,
    string,
    string,
  ]
}

function erasedSpeller({ scopes: [ofItsRun, ofAnyRun, ofAnyName] }: Erased): (scope: Scope) => string {
  return (scope) => (scope.length === 0 ? ofAnyName : scope[1] === ANY_RUN ? ofAnyRun : ofItsRun)
}

export function sharedIdEntriesOf(call: Call): Entry[] {
  const spell = call.erased ? erasedSpeller(call.erased) : scopeSpeller(call)
  const entries: Entry[] = []
  for (const search of Object.values<Search>(SEARCHES))
    if (search.admits(call))
      for (const scope of scopesOfCall(call, search))
        for (const compared of search.comparison?.digestsOfCall(call) ?? [''])
          entries.push({ name: nameFor(search), value: spell(scope) + search.code + compared, member: call.key })
  return entries
}

export interface Lookup {
  readonly subject: Subject
  readonly searches: readonly Search[]
  readonly event: CallEvent | undefined
  /** Set if any of the calls is sealed, and so has keyed digests. */
  readonly sealKey: string | undefined
}

/** An empty one, for a search that compares none. */
export function digestsToLookUp(
  { comparison }: Search,
  event: CallEvent | undefined,
  sealKey: string | undefined,
): string[] {
  if (!comparison || !event) return ['']
  const plain = comparison.digestOfEvent(event)
  return sealKey === undefined ? [plain] : [...new Set([plain, comparison.digestOfEvent(event, sealKey)])]
}

/** Between them, the first members of these ranges hold every indexed call that the searches could choose. */
export function sharedIdRanges({ subject, searches, event, sealKey }: Lookup): Range[] {
  const spell = scopeSpeller(subject)
  return searches.flatMap((search) =>
    scopesOfSubject(subject, search).flatMap((scope) =>
      digestsToLookUp(search, event, sealKey).map((compared) => ({
        name: nameFor(search),
        value: spell(scope) + search.code + compared,
        descending: search.prefersNewest,
        limit: search.depth ?? 1,
      })),
    ),
  )
}
