import { firstIdFor, firstIdOf } from '../../calls/call-ids.ts'
import type { Calls } from '../../calls/calls.ts'
import { CALL } from '../../calls/kind.ts'
import { candidates, deleteCall } from '../../calls/shared-ids.ts'
import { STATE_INDEXES } from '../../calls/states.ts'
import type { Call } from '../../lifecycle/call.ts'
import { placeEvent, searchesFor } from '../../lifecycle/place-event.ts'
import type { Database } from '../../store/database.ts'
import { CLOCK_SLACK_MS, idOf, positionAt } from '../../store/ids.ts'
import { eachPage } from '../../store/paging.ts'
import type { Transaction } from '../../store/transaction.ts'
import type { EventReading } from '../delivery.ts'
import { digestOfReading } from '../delivery.ts'
import type { KeptDuplicate } from '../quarantine/kept-duplicates.ts'
import { KEPT_DUPLICATE, KEPT_DUPLICATES } from '../quarantine/kept-duplicates.ts'
import { returnToQuarantine } from '../quarantine/records.ts'
import type { ReplayReport } from '../quarantine/schemas.ts'
import { readDelivery } from '../reading/read-delivery.ts'
import type { Rules } from '../reading/rules.ts'
import type { Remedy } from './second-look.ts'
import { deliveryOf, recordedTooEarly, remedyFor } from './second-look.ts'

const PAGE_SIZE = 100

/** Works on all at once, but on those with one id in turn, so that none waits for its lock until it is late. */
async function byId<Item>(
  items: readonly Item[],
  idFor: (item: Item) => string,
  work: (item: Item, id: string) => Promise<void>,
): Promise<void> {
  await Promise.all(
    Array.from(Map.groupBy(items, idFor), async ([id, group]) => {
      for (const item of group) await work(item, id)
    }),
  )
}

/** The first half of a replay. It mends stored calls, or returns their deliveries to quarantine, each in one commit. */
export class Recall {
  readonly #database: Database
  readonly #calls: Calls
  readonly #rules: Rules
  readonly #retentionMs: number

  constructor(database: Database, calls: Calls, rules: Rules, retentionMs: number) {
    this.#database = database
    this.#calls = calls
    this.#rules = rules
    this.#retentionMs = retentionMs
  }

  async misreadCalls(): Promise<Pick<ReplayReport, 'moved' | 'corrected'>> {
    const counts = { moved: 0, corrected: 0 }
    // Calls keep coming while it runs.
    const query = { indexes: STATE_INDEXES, until: positionAt(Date.now() + CLOCK_SLACK_MS), limit: PAGE_SIZE }
    for await (const { found } of eachPage(this.#database, CALL, query)) {
      const keys = found.flatMap(({ value }) => (remedyFor(this.#rules, value) ? value.key : []))
      await byId(
        keys,
        (key) => firstIdOf(idOf(key)),
        async (key, firstId) => {
          const remedy = await this.#database.transact(firstId, (transaction) => this.#mend(transaction, key))
          if (remedy) counts[remedy.kind === 'move' ? 'moved' : 'corrected']++
        },
      )
    }
    return counts
  }

  /** Returns the kept duplicates that no longer repeat an event of their call. */
  async falseDuplicates(): Promise<void> {
    const query = { indexes: [KEPT_DUPLICATES], after: positionAt(Date.now() - this.#retentionMs), limit: PAGE_SIZE }
    for await (const { found } of eachPage(this.#database, KEPT_DUPLICATE, query))
      await Promise.all(
        found.map(({ value }) =>
          this.#database.transact(value.id, (transaction) => {
            const kept = transaction.guess(KEPT_DUPLICATE, value.id)
            if (!kept || this.#isStillDuplicate(transaction, kept)) return
            transaction.delete(KEPT_DUPLICATE, kept.id)
            returnToQuarantine(transaction, kept.id, kept)
          }),
        ),
      )
  }

  /** Takes apart the calls that were recorded without one of these earlier events, and says whether there were any. */
  async makeWayFor(waiting: readonly (readonly [reading: EventReading, callKey: string | null])[]): Promise<boolean> {
    let count = 0
    await byId(
      waiting,
      ([{ subject }]) => firstIdFor(subject),
      async ([reading, callKey], firstId) => {
        const taken = await this.#database.transact(firstId, async (transaction) => {
          const known = await candidates(
            transaction,
            firstId,
            reading.subject,
            searchesFor(reading.event),
            reading.event,
          )
          // A call that had no room for it has had its turn.
          const calls = known.some(({ key }) => key === callKey) ? [] : recordedTooEarly(known, reading)
          for (const call of calls) this.#takeApart(transaction, call)
          return calls.length
        })
        count += taken
      },
    )
    return count > 0
  }

  #mend(transaction: Transaction, key: string): Remedy | undefined {
    const call = this.#calls.guess(transaction, key)
    const remedy = call && remedyFor(this.#rules, call)
    if (remedy?.kind === 'fill') this.#calls.saveQuietly(transaction, remedy.call)
    else if (call && remedy) this.#takeApart(transaction, call)
    return remedy
  }

  #takeApart(transaction: Transaction, call: Call): void {
    deleteCall(transaction, call)
    for (const event of call.events) returnToQuarantine(transaction, idOf(call.key), deliveryOf(event))
  }

  /** One that reads as it did, or not at all, stays with its call, for as long as that is there. */
  #isStillDuplicate(transaction: Transaction, kept: KeptDuplicate): boolean {
    const reading = readDelivery(this.#rules, kept)
    if (reading.kind === 'batch') return false
    if (kept.callKey === null) return reading.kind !== 'event'
    const call = this.#calls.guess(transaction, kept.callKey)
    if (!call || reading.kind !== 'event') return call !== undefined
    if (digestOfReading(reading) === kept.replayedAs) return true
    const { subject, event } = reading
    return (
      firstIdFor(subject) === firstIdOf(idOf(call.key)) && placeEvent([call], subject, event)?.verdict === 'duplicate'
    )
  }
}
