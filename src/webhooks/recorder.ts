import type { Calls } from '../calls/calls.ts'
import type { Deadlines } from '../calls/deadlines.ts'
import { beginCall, candidates, countWithId, firstIdFor } from '../calls/shared-ids.ts'
import type { Call } from '../lifecycle/call.ts'
import { conflictCountOf, MAX_CONFLICTING_EVENTS, withConflict, withEvent } from '../lifecycle/call.ts'
import { markerWith } from '../lifecycle/erasure.ts'
import type { CallEvent } from '../lifecycle/event.ts'
import type { EventPlacement, EventVerdict } from '../lifecycle/place-event.ts'
import { mayBeRepeat, placeEvent, searchesFor } from '../lifecycle/place-event.ts'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { MIB } from '../support/units.ts'
import { keepDuplicate } from './quarantine/kept-duplicates.ts'
import type { Reading } from './read-delivery.ts'
import type { Repeats } from './repeats.ts'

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

/** What the platform said, and how many calls had the id before it was asked. If another has begun since, it was that. */
interface Asked {
  readonly isListed: boolean
  readonly count: number
}

/** Commits an event to its call. */
export class Recorder {
  readonly #database: Database
  readonly #calls: Calls
  readonly #deadlines: Deadlines
  readonly #repeats: Repeats | undefined

  constructor(database: Database, calls: Calls, deadlines: Deadlines, repeats?: Repeats) {
    this.#repeats = repeats
    this.#database = database
    this.#calls = calls
    this.#deadlines = deadlines
  }

  /** A replay causes no reactions, not even the `call.overdue` of a deadline that has passed meanwhile. */
  async record(reading: Reading, source: Source): Promise<Recording> {
    const first = await this.#transact(reading, source, undefined)
    if (typeof first !== 'number') return first
    const isListed = Boolean(await this.#repeats?.isListed(reading))
    return (await this.#transact(reading, source, { isListed, count: first })) as Recording
  }

  /** Where only the platform can tell the same call again from a duplicate, it first gives how many calls have the id. */
  #transact(reading: Reading, source: Source, asked: Asked | undefined): Promise<Recording | number> {
    const { subject, event } = reading
    const firstId = firstIdFor(subject)
    return this.#database.transact(firstId, async (transaction) => {
      const known = await candidates(transaction, firstId, subject, searchesFor(event), event)
      let placement = placeEvent(known, subject, event)
      if (placement?.call.erased) {
        if (placement.verdict === 'recorded') this.#calls.saveQuietly(transaction, markerWith(placement.call, event))
        return { outcome: 'duplicate', callKey: placement.call.key }
      }
      if (
        placement &&
        placement.verdict !== 'recorded' &&
        source === 'live' &&
        this.#repeats &&
        mayBeRepeat(known, subject, event)
      ) {
        const count = countWithId(transaction, firstId)
        if (!asked) return count
        if (asked.isListed && asked.count === count)
          placement = { verdict: 'recorded', call: { ...beginCall(transaction, firstId, subject), wasListed: true } }
      }
      return this.#decide(transaction, firstId, placement, reading, source)
    })
  }

  #decide(
    transaction: Transaction,
    firstId: string,
    placement: EventPlacement | undefined,
    { subject, event }: Reading,
    source: Source,
  ): Recording {
    const { now } = transaction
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
