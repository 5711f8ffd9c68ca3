import { isFromTheFuture } from '../jobs/clock-watch.ts'
import type { Database } from '../store/database.ts'
import { globalId } from '../store/ids.ts'
import { jsonKind, type Kind } from '../store/kind.ts'
import { digest } from '../support/json/equality.ts'
import { DAY, MINUTE, SECOND } from '../support/units.ts'

/** When the destination may be sent something. It is stored, so that every replica obeys. */
interface Hold {
  /** A digest of NOTIFY_URL. Format 1 did not record it. */
  readonly destination: string | null
  /** What the clock said when this was written. */
  readonly setAt: number
  /** Until when it asked to be left alone. */
  readonly until: number
  /** Until when notifications take turns, after a 429. */
  readonly pacedUntil: number
  readonly lastTurnAt: number
}

export const LONGEST_HOLD_MS = DAY
const TURN_MS = SECOND
const PACED_AFTER_429_MS = MINUTE
/** Slack takes one message a second, and may drop a burst without a 429. */
const SLACK_HOST = /(^|\.)slack(-gov)?\.com\.?$/
const NO_HOLD: Hold = { destination: null, setAt: 0, until: 0, pacedUntil: 0, lastTurnAt: 0 }

export const HOLD: Kind<Hold> = {
  ...jsonKind<Hold>('h', 'holds'),
  decode(_id, { head }) {
    const stored: Hold | number = JSON.parse(head)
    // Format 1 stored only the end of the hold, so this is the earliest that it can have been set.
    return typeof stored === 'number' ? { ...NO_HOLD, until: stored, setAt: stored - LONGEST_HOLD_MS } : stored
  },
}
const HOLD_ID = globalId(HOLD, 'notifications')

/** A hold that was set while the clock was ahead keeps its length, from now. */
function redated(hold: Hold, now: number): Hold {
  if (!isFromTheFuture(hold.setAt, now)) return hold
  const ahead = hold.setAt - now
  const { until, pacedUntil, lastTurnAt } = hold
  return { ...hold, setAt: now, until: until - ahead, pacedUntil: pacedUntil - ahead, lastTurnAt: lastTurnAt - ahead }
}

/** How fast notifications may go to one URL, from all replicas together. */
export class Pace {
  readonly #database: Database
  readonly #destination: string
  readonly #isSlack: boolean
  /** As of the last look. While it is false, sending writes nothing here. */
  #takesTurns = false

  constructor(database: Database, url: URL) {
    this.#database = database
    this.#destination = digest(url.href)
    this.#isSlack = SLACK_HOST.test(url.hostname)
  }

  /** How many may be sent now. Where they take turns, an answer of 1 has taken one, unless the caller `yields`. */
  async allowance(yields: () => Promise<boolean>): Promise<number> {
    const stored = await this.#database.get(HOLD, HOLD_ID)
    const now = Date.now()
    const hold = this.#ours(stored)
    // Writing it gives it today's date and this destination.
    if (isFromTheFuture(hold.setAt, now) || stored?.destination === null) {
      await this.#change(() => ({}))
      return 0
    }
    this.#takesTurns = this.#isSlack || now < hold.pacedUntil
    if (now < hold.until) return 0
    if (!this.#takesTurns) return Number.POSITIVE_INFINITY
    const isFree = ({ until, lastTurnAt }: Hold, at: number): boolean => at >= Math.max(until, lastTurnAt + TURN_MS)
    if (!isFree(hold, now) || (await yields())) return 0
    return Number(await this.#change((latest, at) => (isFree(latest, at) ? { lastTurnAt: at } : undefined)))
  }

  /** For a job that began at `beganAt` and had nothing to send, so that the next need not wait for it. */
  async giveBack(beganAt: number): Promise<void> {
    if (this.#takesTurns)
      await this.#change(({ lastTurnAt }) => (lastTurnAt <= beganAt ? { lastTurnAt: 0 } : undefined))
  }

  /** The next turn counts from when the request left, which may be well after this one was taken. */
  async noteAnswer(sentAt: number, status: number | undefined, retryAfterMs: number): Promise<void> {
    if (!this.#takesTurns && status !== 429 && retryAfterMs === 0) return
    await this.#change((hold, now) => {
      const until = Math.max(hold.until, now + Math.min(retryAfterMs, LONGEST_HOLD_MS))
      const pacedUntil = status === 429 ? until + PACED_AFTER_429_MS : hold.pacedUntil
      return { until, pacedUntil, lastTurnAt: Math.max(hold.lastTurnAt, Math.min(sentAt, now)) }
    })
  }

  /** What another URL asked for does not bind this one. */
  #ours(stored: Hold | undefined): Hold {
    return stored && (stored.destination ?? this.#destination) === this.#destination ? stored : NO_HOLD
  }

  /** Says whether there was a change. */
  #change(changesTo: (hold: Hold, now: number) => Partial<Hold> | undefined): Promise<boolean> {
    return this.#database.transactEvenWhenFull(HOLD_ID, (transaction) => {
      const { now } = transaction
      const hold = redated(this.#ours(transaction.guess(HOLD, HOLD_ID)), now)
      const changes = changesTo(hold, now)
      if (changes) transaction.put(HOLD, HOLD_ID, { ...hold, ...changes, destination: this.#destination, setAt: now })
      return changes !== undefined
    })
  }
}
