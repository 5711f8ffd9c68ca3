import { firstIdFor } from '../calls/call-ids.ts'
import type { Calls } from '../calls/calls.ts'
import { CALL } from '../calls/kind.ts'
import { beginCall, candidates } from '../calls/shared-ids.ts'
import type { Call } from '../lifecycle/call.ts'
import { withEvent } from '../lifecycle/call.ts'
import type { EventPlacement } from '../lifecycle/place-event.ts'
import { placeEvent, searchesFor } from '../lifecycle/place-event.ts'
import type { Database } from '../store/database.ts'
import { idOf } from '../store/ids.ts'
import type { Found } from '../store/paging.ts'
import { eachPage } from '../store/paging.ts'
import type { Transaction } from '../store/transaction.ts'
import type { EventReading } from '../webhooks/delivery.ts'
import type { KeptDelivery } from '../webhooks/quarantine/kept-delivery.ts'
import { KEPT_DUPLICATE, KEPT_DUPLICATES } from '../webhooks/quarantine/kept-duplicates.ts'
import type { Quarantine } from '../webhooks/quarantine/quarantine.ts'
import { readDelivery, readEach } from '../webhooks/reading/read-delivery.ts'
import type { Rules } from '../webhooks/reading/rules.ts'
import type { Target } from './target.ts'
import { namesTarget } from './target.ts'

const PAGE_SIZE = 100

/** Whether a call is erased, or is about to be. */
type Goes = (call: Call) => boolean

const isMarker: Goes = ({ erased }) => erased !== null

async function placementOf(
  transaction: Transaction,
  { subject, event }: EventReading,
): Promise<EventPlacement | undefined> {
  return placeEvent(
    await candidates(transaction, firstIdFor(subject), subject, searchesFor(event), event),
    subject,
    event,
  )
}

/** Finds and removes the deliveries that are stored by themselves: in quarantine, or beside their call. */
export class LooseDeliveries {
  readonly #database: Database
  readonly #calls: Calls
  readonly #quarantine: Quarantine
  readonly #rules: Rules

  constructor(database: Database, calls: Calls, quarantine: Quarantine, rules: Rules) {
    this.#database = database
    this.#calls = calls
    this.#quarantine = quarantine
    this.#rules = rules
  }

  async countQuarantined(target: Target, goes: Goes): Promise<number> {
    let count = 0
    for await (const { found } of this.#quarantine.oldestFirst())
      count += (await this.#select(found, target, goes)).length
    return count
  }

  /** Gives how many were in quarantine. That comes last, since a replay moves the others there. */
  async erase(target: Target, sealKey: string): Promise<number> {
    const database = this.#database
    for await (const { found } of eachPage(database, KEPT_DUPLICATE, { indexes: [KEPT_DUPLICATES], limit: PAGE_SIZE }))
      await Promise.all(
        (await this.#select(found, target, isMarker)).map(({ id }) =>
          database.transactEvenWhenFull(id, (transaction) => transaction.delete(KEPT_DUPLICATE, id)),
        ),
      )
    let count = 0
    for await (const { found } of this.#quarantine.oldestFirst()) {
      const deliveries = await this.#select(found, target, isMarker)
      for (const delivery of deliveries) await this.#leaveMarkers(delivery, target, sealKey)
      count += (await this.#quarantine.settle(deliveries.map(({ id }) => [id, undefined]))).length
    }
    return count
  }

  /** A replay may have read the delivery already, and would record its events after the erasure. */
  async #leaveMarkers(delivery: KeptDelivery, { field, id }: Target, sealKey: string): Promise<void> {
    const content = readDelivery(this.#rules, delivery)
    for (const reading of content.kind === 'batch' ? readEach(this.#rules, content) : [content]) {
      if (reading.kind !== 'event' || reading.subject[field] !== id) continue
      const { subject, event } = reading
      const firstId = firstIdFor(subject)
      await this.#database.transactEvenWhenFull(firstId, async (transaction) => {
        if (await placementOf(transaction, reading)) return
        const call = withEvent(beginCall(transaction, firstId, subject), subject, event, transaction.now)
        this.#calls.erase(transaction, call, sealKey)
      })
    }
  }

  async #select(found: readonly Found<KeptDelivery>[], target: Target, goes: Goes): Promise<KeptDelivery[]> {
    const selected: KeptDelivery[] = []
    for (const { value: delivery } of found)
      if (namesTarget(delivery, target) || (await this.#isOf(delivery, target, goes))) selected.push(delivery)
    return selected
  }

  /** By the call that it names, or else as the present settings read it. */
  async #isOf(delivery: KeptDelivery, { field, id }: Target, goes: Goes): Promise<boolean> {
    const named = delivery.callKey === null ? undefined : await this.#database.get(CALL, idOf(delivery.callKey))
    if (named?.key === delivery.callKey && goes(named)) return true
    const reading = readDelivery(this.#rules, delivery)
    if (reading.kind !== 'event') return false
    if (reading.subject[field] === id) return true
    if (named) return false
    const placement = await this.#database.transactEvenWhenFull(firstIdFor(reading.subject), (transaction) =>
      placementOf(transaction, reading),
    )
    return placement !== undefined && goes(placement.call)
  }
}
