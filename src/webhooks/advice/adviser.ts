import { WITHOUT_CONVERSATION } from '../../calls/indexes.ts'
import { CALL } from '../../calls/kind.ts'
import type { Database } from '../../store/database.ts'
import { readPage } from '../../store/paging.ts'
import type { Delivery } from '../delivery.ts'
import type { Quarantine } from '../quarantine/quarantine.ts'
import type { ReadingSettings } from '../reading/rules.ts'
import { deliveryOf } from '../replay/second-look.ts'
import { advise } from './advise.ts'
import type { Advice, AdviceList } from './schemas.ts'

const SAMPLE_SIZE = 20

/** Deliveries of one shape get the same advice, though the values in them differ. */
function gistOf({ suggestions, outcome, reason, ignore }: Advice): string {
  return JSON.stringify([suggestions.map(({ line }) => line), outcome, reason, ignore])
}

/** Says which settings would read the deliveries that the present ones do not. */
export class Adviser {
  readonly #database: Database
  readonly #quarantine: Quarantine
  readonly #settings: ReadingSettings

  constructor(database: Database, quarantine: Quarantine, settings: ReadingSettings) {
    this.#database = database
    this.#quarantine = quarantine
    this.#settings = settings
  }

  async onDelivery(id: string): Promise<Advice | undefined> {
    const delivery = await this.#quarantine.find(id)
    return delivery && advise(delivery, this.#settings).advice
  }

  /** On the newest of the quarantined deliveries, and of the calls without a conversation. */
  async onNewest(): Promise<AdviceList> {
    const byGist = new Map<string, AdviceList['advice'][number]>()
    const adviceOn = async (delivery: Delivery): Promise<AdviceList['advice'][number]> => {
      await new Promise(setImmediate)
      const { advice } = advise(delivery, this.#settings)
      return byGist.getOrInsert(gistOf(advice), { ...advice, deliveryIds: [], callKeys: [] })
    }
    for (const { value: delivery } of (await this.#quarantine.newestFirst(SAMPLE_SIZE)).found)
      (await adviceOn(delivery)).deliveryIds.push(delivery.id)
    const query = { indexes: [WITHOUT_CONVERSATION], descending: true, limit: SAMPLE_SIZE }
    for (const { value: call } of (await readPage(this.#database, CALL, query)).found)
      for (const event of call.events.slice(0, 1)) (await adviceOn(deliveryOf(event))).callKeys.push(call.key)

    const size = ({ deliveryIds, callKeys }: AdviceList['advice'][number]): number =>
      deliveryIds.length + callKeys.length
    return { advice: [...byGist.values()].sort((a, b) => size(b) - size(a)) }
  }
}
