import type { Calls } from '../calls/calls.ts'
import type { Deadlines } from '../calls/deadlines.ts'
import { beginCall, candidates, firstIdFor } from '../calls/shared-ids.ts'
import { type Call, conflictCountOf, MAX_CONFLICTING_EVENTS, withConflict, withEvent } from '../lifecycle/call.ts'
import type { CallEvent } from '../lifecycle/event.ts'
import { type EventVerdict, placeEvent } from '../lifecycle/place-event.ts'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { MIB } from '../support/units.ts'
import { keepDuplicate } from './quarantine/kept-duplicates.ts'
import type { Reading } from './read-delivery.ts'

type Source = 'live' | 'replay'

export interface Recording {
  readonly outcome: EventVerdict
  readonly callKey: string
  /** Set when the call could not take the event, which the caller must then keep. */
  readonly excess?: string
}

/** A call is loaded whole. Its first conflict is kept whatever its size, since that is what marks the call. */
const MAX_LENGTH_WITH_CONFLICTS = 4 * MIB

function whyNoMoreConflicts(call: Call, event: CallEvent): string | undefined {
  const count = conflictCountOf(call)
  if (count >= MAX_CONFLICTING_EVENTS)
    return `call ${call.key} already has ${MAX_CONFLICTING_EVENTS} conflicting events`
  const length = call.events.reduce((sum, { body }) => sum + body.length, event.body.length)
  if (count === 0 || length <= MAX_LENGTH_WITH_CONFLICTS) return undefined
  return `call ${call.key} already has a conflicting event, and is too large for another`
}

/** Commits an event to its call. */
export class Recorder {
  readonly #database: Database
  readonly #calls: Calls
  readonly #deadlines: Deadlines

  constructor(database: Database, calls: Calls, deadlines: Deadlines) {
    this.#database = database
    this.#calls = calls
    this.#deadlines = deadlines
  }

  /** A replay causes no reactions, not even the `call.overdue` of a deadline that has passed meanwhile. */
  record(reading: Reading, source: Source): Promise<Recording> {
    const { subject, event } = reading
    const firstId = firstIdFor(subject)
    return this.#database.transact(firstId, async (transaction) => {
      const known = await candidates(transaction, firstId, subject, event)
      return this.#decide(transaction, firstId, known, reading, source)
    })
  }

  #decide(
    transaction: Transaction,
    firstId: string,
    known: Call[],
    { subject, event }: Reading,
    source: Source,
  ): Recording {
    const { now } = transaction
    const placement = placeEvent(known, subject, event)
    const call = placement?.call ?? beginCall(transaction, firstId, subject)
    const outcome = placement?.verdict ?? 'recorded'
    const recording = { outcome, callKey: call.key }

    if (outcome === 'duplicate') {
      if (subject.conversationKey === null) keepDuplicate(transaction, firstId, event)
      return recording
    }
    const excess = outcome === 'conflict' && whyNoMoreConflicts(call, event)
    if (excess) return { ...recording, excess }

    const next = outcome === 'conflict' ? withConflict(call, event, now) : withEvent(call, subject, event, now)
    if (source === 'live') this.#calls.save(transaction, next)
    else this.#calls.saveQuietly(transaction, { ...next, wasOverdue: this.#deadlines.isOverdue(next, now) })
    return recording
  }
}
