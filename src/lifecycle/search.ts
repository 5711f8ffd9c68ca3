// How the calls that share a conversation and an id are told apart. A search is data, so that it can be run over a
// few calls in hand, or looked up in an index of thousands, with the same answer.
import { digest, digestOfJson } from '../support/json/equality.ts'
import {
  argumentSourceOf,
  asHeldBy,
  awaitedSince,
  type Call,
  endingOf,
  listedArgumentsToCompare,
  openingOf,
  type Subject,
} from './call.ts'
import { argumentsToCompare, type CallEvent, digestsOf, digestsUnder, haveSameArguments, isSameEvent } from './event.ts'
import { isSameValue } from './seal.ts'

/** A way to compare an event with a call. `holds` is true only when the event's digest is among the call's. */
interface Comparison {
  holds(call: Call, event: CallEvent): boolean
  digestsOfCall(call: Call): string[]
  /** With a key, as a call that is sealed under it would have it. */
  digestOfEvent(event: CallEvent, key?: string): string
}

const BY_CONTENT: Comparison = {
  holds: (call, event) => call.events.some((held) => isSameEvent(held, event)),
  digestsOfCall: (call) => call.events.map((held) => digestsOf(held)[1]),
  digestOfEvent: (event, key) => digestsUnder(key, event)[1],
}

function digestOfArguments(call: Call): string {
  const source = argumentSourceOf(call)
  if (source) return digestsOf(source)[0]
  const { text, seal } = listedArgumentsToCompare(call)
  return seal?.exact ?? digestOfJson(text)
}

const BY_ARGUMENTS: Comparison = {
  holds(call, event) {
    const source = argumentSourceOf(call)
    return source
      ? haveSameArguments(source, event)
      : isSameValue(listedArgumentsToCompare(call), argumentsToCompare(event), 'exact')
  },
  digestsOfCall: (call) => [digestOfArguments(call)],
  digestOfEvent: (event, key) => digestsUnder(key, event)[0],
}

const BY_EVENT_ID: Comparison = {
  holds: (call, event) => call.events.some(({ id }) => id === event.id),
  digestsOfCall: (call) => [
    ...new Set(call.events.flatMap(({ id }) => (id === null ? [] : digest(JSON.stringify(id))))),
  ],
  digestOfEvent: ({ id }) => digest(JSON.stringify(id)),
}

/** The listing's numbers may have been rounded, so no digest will do. */
const BY_LISTED_ARGUMENTS: Comparison = {
  holds: (call, event) => isSameValue(listedArgumentsToCompare(call), argumentsToCompare(event), 'asDoubles'),
  digestsOfCall: () => [''],
  digestOfEvent: () => '',
}

export interface Search {
  /** Names the search in the stored indexes, so it never changes. */
  readonly code: string
  readonly admits: (call: Call) => boolean
  readonly comparison?: Comparison
  readonly prefersNewest?: true
  readonly ignoresNameAndRun?: true
  /** How many calls it needs from an index. By default the first is the one. */
  readonly depth?: number
}

const always = (): boolean => true
const lacksOpening = (call: Call): boolean => !openingOf(call)
const lacksEnding = (call: Call): boolean => !endingOf(call)
const hasOnlyEnded = (call: Call): boolean => !openingOf(call) && !lacksEnding(call)
const isUnderWay = (call: Call): boolean => awaitedSince(call) !== undefined

export const SEARCHES = {
  holdingTheEvent: { code: 'a', admits: always, comparison: BY_CONTENT },
  alike: { code: 'b', admits: always, comparison: BY_ARGUMENTS },
  alikeLackingOpening: { code: 'c', admits: lacksOpening, comparison: BY_ARGUMENTS },
  alikeLackingEnding: { code: 'd', admits: lacksEnding, comparison: BY_ARGUMENTS },
  pendingWithoutArguments: { code: 'e', admits: (call) => call.events.length === 0 && call.listedArguments === null },
  onlyEnded: { code: 'f', admits: hasOnlyEnded },
  onlyEndedWithoutArguments: { code: 'g', admits: (call) => hasOnlyEnded(call) && !endingOf(call)?.argumentsSpan },
  underWay: { code: 'h', admits: isUnderWay },
  awaitingApproval: { code: 'i', admits: (call) => awaitedSince(call)?.status === 'REQUIRES_CONFIRMATION' },
  newestOpen: { code: 'j', admits: lacksEnding, prefersNewest: true },
  newestFinished: { code: 'k', admits: (call) => !lacksEnding(call), prefersNewest: true },
  underWayByAnyName: { code: 'l', admits: isUnderWay, prefersNewest: true, ignoresNameAndRun: true },
  holdingTheEventId: { code: 'm', admits: always, comparison: BY_EVENT_ID, ignoresNameAndRun: true },
  alikeUnanswered: {
    code: 'n',
    admits: (call) => lacksEnding(call) && call.submission?.state !== 'delivered',
    comparison: BY_ARGUMENTS,
  },
  onlyListed: {
    code: 'o',
    admits: (call) => call.events.length === 0 && call.listedArguments !== null,
    comparison: BY_LISTED_ARGUMENTS,
    prefersNewest: true,
    depth: 4,
  },
  listedLackingOpening: { code: 'p', admits: (call) => call.wasListed && lacksOpening(call), comparison: BY_ARGUMENTS },
  listedLackingEnding: { code: 'q', admits: (call) => call.wasListed && lacksEnding(call), comparison: BY_ARGUMENTS },
  anyListedLackingEnding: { code: 'r', admits: (call) => call.wasListed && lacksEnding(call) },
  latest: { code: 's', admits: always, prefersNewest: true, depth: 8 },
} as const satisfies Record<string, Search>

/** A tool's name and a run. An empty scope takes in every call with the conversation and the id. */
export type Scope = readonly [] | readonly [toolName: string | null, run: string | null | typeof ANY_RUN]

export const ANY_RUN = 0

/** A search can find a call for a subject when they have a scope in common: the runs are equal, or one is unknown. */
export function scopesOfCall(call: Call, search: Search): Scope[] {
  const { toolName } = call
  const runId = call.isRunGuessed ? null : call.runId
  return search.ignoresNameAndRun
    ? [[]]
    : [
        [toolName, runId],
        [toolName, ANY_RUN],
      ]
}

export function scopesOfSubject({ toolName, runId }: Subject, search: Search): Scope[] {
  if (search.ignoresNameAndRun) return [[]]
  return runId === null
    ? [[toolName, ANY_RUN]]
    : [
        [toolName, runId],
        [toolName, null],
      ]
}

/** `calls` go from oldest to newest, and all have the subject's conversation and id. */
export function find(calls: readonly Call[], search: Search, subject: Subject, event?: CallEvent): Call | undefined {
  const ofSubject = scopesOfSubject(subject, search)
  const wantedOf = (call: Call): Scope[] =>
    call.erased
      ? scopesOfSubject(
          { ...subject, toolName: asHeldBy(call, subject.toolName), runId: asHeldBy(call, subject.runId) },
          search,
        )
      : ofSubject
  const fits = (call: Call): boolean =>
    search.admits(call) &&
    scopesOfCall(call, search).some((scope) =>
      wantedOf(call).some((other) => scope[0] === other[0] && scope[1] === other[1]),
    ) &&
    (!event || !search.comparison || search.comparison.holds(call, event))
  return search.prefersNewest ? calls.findLast(fits) : calls.find(fits)
}
