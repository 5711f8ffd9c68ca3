import { type Call, isTerminal, type Subject } from './call.ts'
import type { CallEvent } from './event.ts'
import { find, SEARCHES, type Search } from './search.ts'

export type EventVerdict = 'recorded' | 'duplicate' | 'conflict'

interface Rule {
  readonly search: Search
  readonly verdict: EventVerdict
}

/** The first rule that finds a call decides. */
function rules(alikeLackingThisPhase: Search, partnerWithOtherArguments: Search): readonly Rule[] {
  return [
    { search: SEARCHES.holdingTheEvent, verdict: 'duplicate' },
    { search: alikeLackingThisPhase, verdict: 'recorded' },
    { search: SEARCHES.onlyListed, verdict: 'recorded' },
    { search: SEARCHES.pendingWithoutArguments, verdict: 'recorded' },
    { search: SEARCHES.alike, verdict: 'conflict' },
    { search: partnerWithOtherArguments, verdict: 'recorded' },
  ]
}

// Arguments may differ within a pair when the terminal event names none, or when a person could have edited them.
const FOR_START = rules(SEARCHES.alikeLackingOpening, SEARCHES.onlyEndedWithoutArguments)
const FOR_APPROVAL = rules(SEARCHES.alikeLackingOpening, SEARCHES.onlyEnded)
const FOR_END = rules(SEARCHES.alikeLackingEnding, SEARCHES.awaitingApproval)
const FOR_END_WITHOUT_ARGUMENTS: readonly Rule[] = [
  ...rules(SEARCHES.alikeLackingEnding, SEARCHES.underWay),
  { search: SEARCHES.anyListedLackingEnding, verdict: 'recorded' },
]

function rulesFor(event: CallEvent): readonly Rule[] {
  if (isTerminal(event)) return event.argumentsSpan ? FOR_END : FOR_END_WITHOUT_ARGUMENTS
  return event.status === 'EXECUTING' ? FOR_START : FOR_APPROVAL
}

/** Finds a call that the listing has shown to be new, though it is just like an earlier one, and that lacks this phase. */
function repeatsAwaiting(event: CallEvent): Search[] {
  if (!isTerminal(event)) return [SEARCHES.listedLackingOpening, SEARCHES.onlyListed]
  return [event.argumentsSpan ? SEARCHES.listedLackingEnding : SEARCHES.anyListedLackingEnding]
}

export function searchesFor(event: CallEvent): Search[] {
  const searches = rulesFor(event).map(({ search }) => search)
  if (event.id === null) return searches
  return [
    ...new Set([
      ...searches,
      ...repeatsAwaiting(event),
      SEARCHES.holdingTheEventId,
      ...(isClientStart(event) ? [SEARCHES.alikeUnanswered] : []),
    ]),
  ]
}

const isClientStart = (event: CallEvent): boolean => event.isClientTool && event.status === 'EXECUTING'

function hasNewId(calls: readonly Call[], subject: Subject, event: CallEvent): boolean {
  return event.id !== null && !find(calls, SEARCHES.holdingTheEventId, subject, event)
}

export interface EventPlacement {
  readonly verdict: EventVerdict
  readonly call: Call
}

/** The call that an event belongs to. With none, it begins a new one. */
export function placeEvent(calls: readonly Call[], subject: Subject, event: CallEvent): EventPlacement | undefined {
  if (calls.length === 0) return undefined
  for (const { search, verdict } of rulesFor(event)) {
    const call = find(calls, search, subject, event)
    if (!call) continue
    if (verdict === 'recorded' || !hasNewId(calls, subject, event)) return { verdict, call }
    const [repeat] = repeatsAwaiting(event).flatMap((awaiting) => find(calls, awaiting, subject, event) ?? [])
    return repeat ? { verdict: 'recorded', call: repeat } : { verdict, call }
  }
  return undefined
}

/** Whether a start that no call would record may be that of the same call again, which only the platform can say. */
export function mayBeRepeat(calls: readonly Call[], subject: Subject, event: CallEvent): boolean {
  if (!isClientStart(event) || subject.conversationKey === null || !hasNewId(calls, subject, event)) return false
  return [SEARCHES.alikeLackingOpening, SEARCHES.alikeUnanswered].every(
    (search) => !find(calls, search, subject, event),
  )
}
