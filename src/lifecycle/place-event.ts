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
    { search: SEARCHES.pendingWithoutArguments, verdict: 'recorded' },
    { search: SEARCHES.alike, verdict: 'conflict' },
    { search: partnerWithOtherArguments, verdict: 'recorded' },
  ]
}

// Arguments may differ within a pair when the terminal event names none, or when a person could have edited them.
const FOR_START = rules(SEARCHES.alikeLackingOpening, SEARCHES.onlyEndedWithoutArguments)
const FOR_APPROVAL = rules(SEARCHES.alikeLackingOpening, SEARCHES.onlyEnded)
const FOR_END = rules(SEARCHES.alikeLackingEnding, SEARCHES.awaitingApproval)
const FOR_END_WITHOUT_ARGUMENTS = rules(SEARCHES.alikeLackingEnding, SEARCHES.underWay)

function rulesFor(event: CallEvent): readonly Rule[] {
  if (isTerminal(event)) return event.argumentsSpan ? FOR_END : FOR_END_WITHOUT_ARGUMENTS
  return event.status === 'EXECUTING' ? FOR_START : FOR_APPROVAL
}

export function searchesFor(event: CallEvent): Search[] {
  return rulesFor(event).map(({ search }) => search)
}

/** The call that an event belongs to. With none, it begins a new one. */
export function placeEvent(
  calls: readonly Call[],
  subject: Subject,
  event: CallEvent,
): { verdict: EventVerdict; call: Call } | undefined {
  if (calls.length === 0) return undefined
  for (const { search, verdict } of rulesFor(event)) {
    const call = find(calls, search, subject, event)
    if (call) return { verdict, call }
  }
  return undefined
}
