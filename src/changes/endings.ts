import type { Calls } from '../calls/calls.ts'
import { endingOf } from '../lifecycle/call.ts'
import { Budget } from '../support/budget.ts'
import { ApiError } from '../support/errors.ts'
import type { Change } from './change-reader.ts'
import type { Feed, Follower } from './feed.ts'

/** A call can be large, and thousands may be awaited. */
const READS_AT_ONCE = 4

/** Lets requests and tool handlers wait for a call to end, on any replica. */
export class Endings implements Follower {
  readonly #feed: Feed
  readonly #calls: Calls
  readonly #reads = new Budget(READS_AT_ONCE)
  readonly #waiting = new Map<string, Set<(hasEnded: boolean) => void>>()

  constructor(feed: Feed, calls: Calls) {
    this.#feed = feed
    this.#calls = calls
  }

  /** True once the call has ended or gone. False when `signal` aborts, or the replica shuts down, before that. */
  waitFor(key: string, signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return Promise.resolve(false)
    return new Promise((resolve, reject) => {
      const waiters = this.#waiting.getOrInsertComputed(key, () => new Set())
      const leave = (): void => {
        signal.removeEventListener('abort', giveUp)
        if (waiters.delete(wake) && waiters.size === 0) this.#waiting.delete(key)
        if (this.#waiting.size === 0) this.#feed.leave(this)
      }
      const wake = (hasEnded: boolean): void => {
        leave()
        resolve(hasEnded)
      }
      const giveUp = (): void => wake(false)
      waiters.add(wake)
      signal.addEventListener('abort', giveUp)
      this.#feed
        .whenCurrent(() => this.#waiting.size > 0 && this.#feed.follow(this))
        .then(() => this.#check(key))
        .catch((error: unknown) => {
          if (error instanceof ApiError && error.code === 'shutting_down') return giveUp()
          leave()
          reject(error)
        })
    })
  }

  async receive(changes: readonly Change[]): Promise<void> {
    for (const { type, key } of changes) {
      if (type === 'call.ended') this.#wake(key, true)
      if (type === 'reset') await Promise.all([...this.#waiting.keys()].map((awaited) => this.#check(awaited)))
    }
  }

  close(): void {
    for (const key of this.#waiting.keys()) this.#wake(key, false)
  }

  async #check(key: string): Promise<void> {
    using _turn = await this.#reads.acquire(1)
    if (!this.#waiting.has(key)) return
    const call = await this.#calls.find(key)
    if (!call || endingOf(call)) this.#wake(key, true)
  }

  #wake(key: string, hasEnded: boolean): void {
    for (const wake of this.#waiting.get(key) ?? []) wake(hasEnded)
  }
}
