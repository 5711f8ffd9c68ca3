// Each step records before it removes, and recording twice is harmless, so a replay that is cut short loses nothing.
import type { Calls } from '../../calls/calls.ts'
import { WITHOUT_CONVERSATION } from '../../calls/indexes.ts'
import { CALL } from '../../calls/kind.ts'
import type { Call } from '../../lifecycle/call.ts'
import type { CallEvent } from '../../lifecycle/event.ts'
import type { Database } from '../../store/database.ts'
import { eachPage, type Page } from '../../store/paging.ts'
import { Unreadable } from '../../support/json/parse.ts'
import type { Delivery } from '../read-delivery.ts'
import type { Receiver } from '../receiver.ts'
import type { Recorder } from '../recorder.ts'
import type { KeptDelivery } from './kept-delivery.ts'
import { KEPT_DUPLICATE, KEPT_DUPLICATES } from './kept-duplicates.ts'
import type { Quarantine } from './quarantine.ts'
import type { ReplayReport } from './schemas.ts'

const PAGE_SIZE = 100

async function countWhere<Value>(
  pages: AsyncIterable<Page<Value>>,
  work: (value: Value) => Promise<boolean>,
): Promise<number> {
  let count = 0
  for await (const { found } of pages) {
    count += (await Promise.all(found.map(({ value }) => work(value)))).filter(Boolean).length
    await new Promise(setImmediate)
  }
  return count
}

function deliveryOf({ body, arrival, receivedAt }: CallEvent): Delivery {
  return { bytes: Buffer.from(body), headers: arrival?.headers ?? {}, receivedAt }
}

/** Reads again, under today's settings, all that earlier settings may have misread. */
export class Replay {
  readonly #database: Database
  readonly #calls: Calls
  readonly #receiver: Receiver
  readonly #recorder: Recorder
  readonly #quarantine: Quarantine

  constructor(database: Database, calls: Calls, receiver: Receiver, recorder: Recorder, quarantine: Quarantine) {
    this.#database = database
    this.#calls = calls
    this.#receiver = receiver
    this.#recorder = recorder
    this.#quarantine = quarantine
  }

  async run(): Promise<ReplayReport> {
    const strays = eachPage(this.#database, CALL, { indexes: [WITHOUT_CONVERSATION], limit: PAGE_SIZE })
    const moved = await countWhere(strays, (call) => this.#move(call))
    const duplicates = eachPage(this.#database, KEPT_DUPLICATE, { indexes: [KEPT_DUPLICATES], limit: PAGE_SIZE })
    await countWhere(duplicates, (delivery) => this.#moveDuplicate(delivery))
    const replayed = await countWhere(this.#quarantine.oldestFirst(), (delivery) => this.#release(delivery))
    return { replayed, remaining: await this.#quarantine.count(), moved }
  }

  async #release(delivery: KeptDelivery): Promise<boolean> {
    const reading = this.#receiver.read(delivery)
    const reason =
      reading instanceof Unreadable
        ? reading.message
        : reading && (await this.#recorder.record(reading, 'replay')).excess
    if (!reason) return this.#quarantine.discard(delivery.id)
    if (reason !== delivery.reason) await this.#quarantine.restate(delivery.id, reason)
    return false
  }

  async #recordIfPlaced(delivery: Delivery): Promise<boolean> {
    const reading = this.#receiver.read(delivery)
    if (!reading || reading instanceof Unreadable || reading.subject.conversationKey === null) return false
    const { excess } = await this.#recorder.record(reading, 'replay')
    if (excess) await this.#quarantine.keep(delivery, excess)
    return true
  }

  /** Its events may turn out to be from several conversations, and some may still show none. */
  async #move({ key, events }: Call): Promise<boolean> {
    const moved = new Set<number>()
    for (const [n, event] of events.entries()) if (await this.#recordIfPlaced(deliveryOf(event))) moved.add(n)
    if (moved.size === 0) return false
    return this.#calls.update(key, (transaction, call) => {
      if (!call) return false
      const left = call.events.filter(({ body }, n) => !(moved.has(n) && body === events[n]?.body))
      if (left.length === 0) this.#calls.remove(transaction, call)
      else this.#calls.saveQuietly(transaction, { ...call, events: left })
      return true
    })
  }

  async #moveDuplicate(delivery: KeptDelivery): Promise<boolean> {
    if (!(await this.#recordIfPlaced(delivery))) return false
    await this.#database.transactEvenWhenFull(delivery.id, (transaction) =>
      transaction.delete(KEPT_DUPLICATE, delivery.id),
    )
    return true
  }
}
