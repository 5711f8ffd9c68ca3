import type { Calls } from '../../calls/calls.ts'
import { executionIndex, FINISHED_AND_IDLE_SINCE, OPEN_AND_IDLE_SINCE, QUEUED_SINCE } from '../../calls/indexes.ts'
import { CALL } from '../../calls/kind.ts'
import { JUST_STARTED } from '../../calls/states.ts'
import type { Worker } from '../../jobs/worker.ts'
import { isRecent, RECOVERY_MS } from '../../lifecycle/watch.ts'
import type { StoreProbe } from '../../problems/store-probe.ts'
import type { Database } from '../../store/database.ts'
import { positionAt, timeOf } from '../../store/ids.ts'
import { readPage } from '../../store/paging.ts'
import type { Watches } from './watches.ts'

export interface RecoveryParts {
  readonly database: Database
  readonly calls: Calls
  readonly watches: Watches
  readonly perSecond: number
  readonly worker: Worker
  readonly storeProbe: StoreProbe
}

/** A search through the latest calls, from the newest. */
interface Search {
  readonly recoveredAt: number
  readonly conversations: Set<string>
  after: string | undefined
}

/** Each call is in one of these by its last change, unless toolhook is still at work on it. */
const BY_LAST_CHANGE = [FINISHED_AND_IDLE_SINCE, OPEN_AND_IDLE_SINCE, ...JUST_STARTED]
const IN_HAND = [QUEUED_SINCE, ...(['held', 'queued', 'running'] as const).map(executionIndex)]
const PAGE_SIZE = 64
const MOST_PAGES_IN_ONE_PASS = 8

/** Events may have been lost while toolhook or its store was down, so each recent conversation gets one listing. */
export class Recovery {
  readonly #parts: RecoveryParts
  #begunAt = Number.NEGATIVE_INFINITY
  #search: Search | undefined

  constructor(parts: RecoveryParts) {
    this.#parts = parts
  }

  /** For once a second. It finds conversations about as fast as they can be asked about, and so slows no event. */
  async sweep(): Promise<boolean> {
    const { worker, storeProbe, perSecond } = this.#parts
    if (Math.max(worker.lastOutageAt, storeProbe.lastRefusalAt) >= this.#begunAt) {
      const recoveredAt = Date.now()
      if (await storeProbe.outage()) return false
      this.#begunAt = performance.now()
      this.#search = { recoveredAt, conversations: new Set(), after: undefined }
    }
    const search = this.#search
    if (!search) return false
    const enough = search.conversations.size + perSecond
    let hasMore = isRecent(search.recoveredAt, RECOVERY_MS, Date.now())
    for (let pages = 0; hasMore && pages < MOST_PAGES_IN_ONE_PASS && search.conversations.size < enough; pages++)
      hasMore = await this.#readOn(search)
    if (!hasMore) this.#search = undefined
    return false
  }

  async #readOn(search: Search): Promise<boolean> {
    const { database, calls, watches } = this.#parts
    const { recoveredAt, conversations, after } = search
    const { found, next } = await readPage(database, CALL, {
      indexes: [...BY_LAST_CHANGE, ...IN_HAND],
      descending: true,
      after,
      until: positionAt(recoveredAt - RECOVERY_MS),
      limit: PAGE_SIZE,
    })
    const notes: Promise<void>[] = []
    for (const { key, conversationKey } of found.map(({ value }) => value)) {
      if (conversationKey === null || conversations.has(conversationKey) || timeOf(key) >= recoveredAt) continue
      conversations.add(conversationKey)
      notes.push(
        calls.update(key, (transaction, call) => {
          // It may have been erased meanwhile.
          if (call) watches.noteRecovery(transaction, conversationKey, recoveredAt)
        }),
      )
    }
    await Promise.all(notes)
    search.after = next ?? undefined
    return next !== null
  }
}
