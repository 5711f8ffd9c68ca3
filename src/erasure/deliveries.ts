import { firstIdFor } from '../calls/call-ids.ts'
import { CALL } from '../calls/kind.ts'
import { candidates } from '../calls/shared-ids.ts'
import type { Call } from '../lifecycle/call.ts'
import { placeEvent, searchesFor } from '../lifecycle/place-event.ts'
import type { Database } from '../store/database.ts'
import { idOf } from '../store/ids.ts'
import type { Found } from '../store/paging.ts'
import { eachPage } from '../store/paging.ts'
import type { KeptDelivery } from '../webhooks/quarantine/kept-delivery.ts'
import { KEPT_DUPLICATE, KEPT_DUPLICATES } from '../webhooks/quarantine/kept-duplicates.ts'
import type { Quarantine } from '../webhooks/quarantine/quarantine.ts'
import { readDelivery } from '../webhooks/reading/read-delivery.ts'
import type { Rules } from '../webhooks/reading/rules.ts'
import type { Target } from './target.ts'
import { namesTarget } from './target.ts'

const PAGE_SIZE = 100

/** Finds and removes the deliveries that are stored by themselves: in quarantine, or beside their call. */
export class LooseDeliveries {
  readonly #database: Database
  readonly #quarantine: Quarantine
  readonly #rules: Rules

  constructor(database: Database, quarantine: Quarantine, rules: Rules) {
    this.#database = database
    this.#quarantine = quarantine
    this.#rules = rules
  }

  /** `goes` says whether a call is erased, or is about to be. */
  async *quarantined(target: Target, goes: (call: Call) => boolean): AsyncIterable<string[]> {
    for await (const { found } of this.#quarantine.oldestFirst()) yield await this.#select(found, target, goes)
  }

  /** Gives how many were in quarantine. */
  async erase(target: Target): Promise<number> {
    let count = 0
    for await (const ids of this.quarantined(target, isMarker))
      count += (await this.#quarantine.settle(ids.map((id) => [id, undefined]))).length
    for await (const { found } of eachPage(this.#database, KEPT_DUPLICATE, {
      indexes: [KEPT_DUPLICATES],
      limit: PAGE_SIZE,
    })) {
      const ids = await this.#select(found, target, isMarker)
      await Promise.all(
        ids.map((id) =>
          this.#database.transactEvenWhenFull(id, (transaction) => transaction.delete(KEPT_DUPLICATE, id)),
        ),
      )
    }
    return count
  }

  async #select(
    found: readonly Found<KeptDelivery>[],
    target: Target,
    goes: (call: Call) => boolean,
  ): Promise<string[]> {
    const ids: string[] = []
    for (const { value: delivery } of found)
      if (namesTarget(delivery, target) || (await this.#isOf(delivery, target, goes))) ids.push(delivery.id)
    return ids
  }

  /** By the call that it names, or else as the present settings read it. */
  async #isOf(delivery: KeptDelivery, { field, id }: Target, goes: (call: Call) => boolean): Promise<boolean> {
    const named = delivery.callKey === null ? undefined : await this.#database.get(CALL, idOf(delivery.callKey))
    if (named?.key === delivery.callKey && goes(named)) return true
    const reading = readDelivery(this.#rules, delivery)
    if (reading.kind !== 'event') return false
    const { subject, event } = reading
    if (subject[field] === id) return true
    if (named) return false
    const firstId = firstIdFor(subject)
    const placement = await this.#database.transactEvenWhenFull(firstId, async (transaction) =>
      placeEvent(await candidates(transaction, firstId, subject, searchesFor(event), event), subject, event),
    )
    return placement !== undefined && goes(placement.call)
  }
}

const isMarker = ({ erased }: Call): boolean => erased !== null
