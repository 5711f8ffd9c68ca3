import { isFromTheFuture } from '../../jobs/clock-watch.ts'
import type { Database } from '../../store/database.ts'
import { globalId } from '../../store/ids.ts'
import { jsonKind } from '../../store/kind.ts'
import { HOUR, SECOND } from '../../support/units.ts'

/** After a 429. It is stored, so that every replica obeys. */
interface Pause {
  readonly setAt: number
  readonly forMs: number
}

export const WATCH_PAUSE = jsonKind<Pause>('u', 'watch_pauses')
const PAUSE_ID = globalId(WATCH_PAUSE, 'watching')
const USUAL_PAUSE_MS = 5 * SECOND
const LONGEST_PAUSE_MS = HOUR

function remainingOf(pause: Pause | undefined, now: number): number {
  return !pause || isFromTheFuture(pause.setAt, now) ? 0 : pause.setAt + pause.forMs - now
}

/** How often watches may ask the listing. */
export class WatchRate {
  readonly #database: Database
  readonly #perSecond: number
  /** When each turn of the last second was given, on the clock of `performance.now`. */
  #turns: number[] = []

  constructor(database: Database, perSecond: number) {
    this.#database = database
    this.#perSecond = perSecond
  }

  /** Gives as many of the `wanted` turns as it can. */
  async take(wanted: number): Promise<number> {
    if (remainingOf(await this.#database.get(WATCH_PAUSE, PAUSE_ID), Date.now()) > 0) return 0
    const now = performance.now()
    this.#turns = this.#turns.filter((at) => at > now - SECOND)
    const count = Math.min(wanted, this.#perSecond - this.#turns.length)
    for (let n = 0; n < count; n++) this.#turns.push(now)
    return count
  }

  pause(retryAfterMs = USUAL_PAUSE_MS): Promise<void> {
    return this.#database.transactEvenWhenFull(PAUSE_ID, (transaction) => {
      const { now } = transaction
      const remaining = remainingOf(transaction.guess(WATCH_PAUSE, PAUSE_ID), now)
      const forMs = Math.max(Math.min(retryAfterMs, LONGEST_PAUSE_MS), remaining)
      transaction.put(WATCH_PAUSE, PAUSE_ID, { setAt: now, forMs })
    })
  }
}
