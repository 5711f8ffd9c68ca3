import { firstIdFor } from '../calls/call-ids.ts'
import type { Calls } from '../calls/calls.ts'
import type { Deadlines } from '../calls/deadlines.ts'
import { beginCall, candidates, countWithId, seesOwnWrites } from '../calls/shared-ids.ts'
import type { Call, Subject } from '../lifecycle/call.ts'
import { conflictCountOf, MAX_CONFLICTING_EVENTS, withConflict, withEvent } from '../lifecycle/call.ts'
import { markerWith } from '../lifecycle/erasure.ts'
import type { CallEvent } from '../lifecycle/event.ts'
import type { EventPlacement, EventVerdict } from '../lifecycle/place-event.ts'
import { mayBeRepeat, placeEvent, searchesFor } from '../lifecycle/place-event.ts'
import type { Database } from '../store/database.ts'
import type { Transaction } from '../store/transaction.ts'
import { MIB } from '../support/units.ts'
import type { EventReading, Reading } from './delivery.ts'
import { digestOfReading } from './delivery.ts'
import type { HeaderFilter } from './headers.ts'
import { keepDuplicate } from './quarantine/kept-duplicates.ts'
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

/** Commits events to their calls. */
export class Recorder {
  readonly #database: Database
  readonly #calls: Calls
  readonly #deadlines: Deadlines
  readonly #keepHeaders: HeaderFilter
  readonly #repeats: Repeats | undefined

  constructor(database: Database, calls: Calls, deadlines: Deadlines, keepHeaders: HeaderFilter, repeats?: Repeats) {
    this.#database = database
    this.#calls = calls
    this.#deadlines = deadlines
    this.#keepHeaders = keepHeaders
    this.#repeats = repeats
  }

  async record(reading: EventReading): Promise<Recording> {
    const [recording] = await this.#recordSome(firstIdFor(reading.subject), [reading], 'live')
    return recording as Recording
  }

  /**
   * Records the events among `readings`: all at once, but in order where they have the same call id.
   * A replay causes no reactions, not even the `call.overdue` of a deadline that has passed meanwhile.
   */
  async recordAll(readings: readonly Reading[], source: Source): Promise<Map<Reading, Recording>> {
    const recordings = new Map<Reading, Recording>()
    const events = readings.filter((reading) => reading.kind === 'event')
    await Promise.all(
      Array.from(
        Map.groupBy(events, ({ subject }) => firstIdFor(subject)),
        async ([firstId, waiting]) => {
          while (waiting.length > 0)
            for (const recording of await this.#recordSome(firstId, waiting, source))
              recordings.set(waiting.shift() as Reading, recording)
        },
      ),
    )
    return recordings
  }

  /** Records the first of the events, and as many after it as the same commit can take. */
  async #recordSome(firstId: string, readings: readonly EventReading[], source: Source): Promise<Recording[]> {
    const first = await this.#transact(firstId, readings, source, undefined)
    if (typeof first !== 'number') return first
    const doubtful = readings[0] as EventReading
    const isListed = Boolean(await this.#repeats?.isListed(doubtful))
    return (await this.#transact(firstId, [doubtful], source, { isListed, count: first })) as Recording[]
  }

  /** Where only the platform can tell the same call again from a duplicate, it first gives how many calls have the id. */
  #transact(
    firstId: string,
    readings: readonly EventReading[],
    source: Source,
    asked: Asked | undefined,
  ): Promise<Recording[] | number> {
    return this.#database.transact(firstId, async (transaction) => {
      const recordings: Recording[] = []
      for (const reading of readings) {
        const { subject } = reading
        const event = this.#withArrival(reading, source)
        const known = await candidates(transaction, firstId, subject, searchesFor(event), event)
        let placement = placeEvent(known, subject, event)
        const isTurnedAway = placement && placement.verdict !== 'recorded' && !placement.call.erased
        if (isTurnedAway && source === 'live' && this.#repeats && mayBeRepeat(known, subject, event)) {
          const count = countWithId(transaction, firstId)
          if (!asked) return recordings.length > 0 ? recordings : count
          if (asked.isListed && asked.count === count)
            placement = { verdict: 'recorded', call: { ...beginCall(transaction, firstId, subject), wasListed: true } }
        }
        const recording = this.#decide(transaction, firstId, placement, subject, event, source)
        recordings.push(recording)
        if (!seesOwnWrites(transaction, firstId)) break
      }
      return recordings
    })
  }

  #withArrival(reading: EventReading, source: Source): CallEvent {
    const { subject, event, delivery } = reading
    if (source === 'live' && subject.conversationKey !== null) return event
    const replayedAs = source === 'replay' ? digestOfReading(reading) : null
    return { ...event, arrival: { headers: this.#keepHeaders(delivery.headers), batch: delivery.batch, replayedAs } }
  }

  #decide(
    transaction: Transaction,
    firstId: string,
    placement: EventPlacement | undefined,
    subject: Subject,
    event: CallEvent,
    source: Source,
  ): Recording {
    const { now } = transaction
    const call = placement?.call ?? beginCall(transaction, firstId, subject)
    const outcome = placement?.verdict ?? 'recorded'
    const recording = { outcome, callKey: call.key }

    if (call.erased) {
      if (outcome === 'recorded') this.#calls.saveQuietly(transaction, markerWith(call, event))
      return { ...recording, outcome: 'duplicate' }
    }
    if (outcome === 'duplicate') {
      // A replay could do nothing with it once it was masked.
      if (event.arrival && !this.#calls.redaction.masks(call, event)) keepDuplicate(transaction, call, event)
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
