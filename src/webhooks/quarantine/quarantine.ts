import { type Index, unavailable } from '../../store/contract.ts'
import type { Database } from '../../store/database.ts'
import { globalId, isIdOf } from '../../store/ids.ts'
import { jsonKind } from '../../store/kind.ts'
import { eachPage, type Page, readPage } from '../../store/paging.ts'
import type { Transaction } from '../../store/transaction.ts'
import { digest } from '../../support/json/equality.ts'
import type { Delivery } from '../read-delivery.ts'
import { type HeaderFilter, type KeptDelivery, keptDeliveryKind } from './kept-delivery.ts'

export const QUARANTINE_INDEX: Index = { name: 'deliveries', value: 'quarantined' }
export const QUARANTINED = keptDeliveryKind('q', 'quarantined_deliveries', QUARANTINE_INDEX)
/** The bytes in quarantine. All of it is in one shard, so that this one record bounds it exactly. */
export const QUARANTINE_SIZE = jsonKind<number>('s', 'quarantine_size')
export const QUARANTINE_SIZE_ID = globalId(QUARANTINE_SIZE, 'quarantine')
const OVERHEAD_BYTES = 512
const REPLAY_PAGE_SIZE = 100

const sizeOf = ({ bytes, headers }: KeptDelivery): number =>
  bytes.length + JSON.stringify(headers).length + OVERHEAD_BYTES

function resize(transaction: Transaction, change: number): void {
  const size = (transaction.guess(QUARANTINE_SIZE, QUARANTINE_SIZE_ID) ?? 0) + change
  if (size > 0) transaction.put(QUARANTINE_SIZE, QUARANTINE_SIZE_ID, size)
  else transaction.delete(QUARANTINE_SIZE, QUARANTINE_SIZE_ID)
}

export function addToQuarantine(transaction: Transaction, delivery: KeptDelivery): void {
  transaction.put(QUARANTINED, delivery.id, delivery)
  resize(transaction, sizeOf(delivery))
}

/** Authentic deliveries that could not be recorded. They stay until they are replayed or discarded. */
export class Quarantine {
  readonly #database: Database
  readonly #keepHeaders: HeaderFilter
  readonly maxBytes: number

  constructor(database: Database, keepHeaders: HeaderFilter, maxBytes: number) {
    this.#database = database
    this.#keepHeaders = keepHeaders
    this.maxBytes = maxBytes
  }

  /** Once for each distinct body. When it is full, the sender is told to try again, so nothing is dropped. */
  async keep({ bytes, headers, receivedAt }: Delivery, reason: string): Promise<void> {
    const id = globalId(QUARANTINED, digest(bytes))
    const delivery = { id, bytes, headers: this.#keepHeaders(headers), receivedAt, reason }
    const isKept = await this.#database.transact(QUARANTINE_SIZE_ID, (transaction) => {
      if (transaction.guess(QUARANTINED, id)) return true
      if ((transaction.guess(QUARANTINE_SIZE, QUARANTINE_SIZE_ID) ?? 0) + sizeOf(delivery) > this.maxBytes) return false
      addToQuarantine(transaction, delivery)
      return true
    })
    if (!isKept) throw unavailable(`quarantine is full (QUARANTINE_MAX_BYTES), and this belongs there: ${reason}`)
  }

  async discard(id: string): Promise<boolean> {
    if (!isIdOf(QUARANTINED, id)) return false
    return this.#database.transactEvenWhenFull(QUARANTINE_SIZE_ID, (transaction) => {
      const delivery = transaction.guess(QUARANTINED, id)
      if (!delivery) return false
      transaction.delete(QUARANTINED, id)
      resize(transaction, -sizeOf(delivery))
      return true
    })
  }

  /** Gives a delivery the reason that holds under today's settings. */
  restate(id: string, reason: string): Promise<void> {
    return this.#database.transactEvenWhenFull(QUARANTINE_SIZE_ID, (transaction) => {
      const delivery = transaction.guess(QUARANTINED, id)
      if (delivery) transaction.put(QUARANTINED, id, { ...delivery, reason })
    })
  }

  newestFirst(limit: number, cursor: string | undefined): Promise<Page<KeptDelivery>> {
    return readPage(this.#database, QUARANTINED, {
      indexes: [QUARANTINE_INDEX],
      descending: true,
      after: cursor,
      limit,
    })
  }

  oldestFirst(): AsyncIterable<Page<KeptDelivery>> {
    return eachPage(this.#database, QUARANTINED, { indexes: [QUARANTINE_INDEX], limit: REPLAY_PAGE_SIZE })
  }

  async count(): Promise<number> {
    const [count = 0] = await this.#database.sizes([QUARANTINE_INDEX])
    return count
  }

  async bytes(): Promise<number> {
    return (await this.#database.get(QUARANTINE_SIZE, QUARANTINE_SIZE_ID)) ?? 0
  }
}
