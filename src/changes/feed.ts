import type { Database } from '../store/database.ts'
import { ApiError } from '../support/errors.ts'
import { Loop } from '../support/loop.ts'
import { type Change, type Cursor, readChanges } from './change-reader.ts'

export interface Follower {
  /** The feed waits for it. If it throws, everyone gets these changes again. */
  receive(changes: readonly Change[]): Promise<void> | void
  close(): void
}

interface Arrival {
  admit(cursor: Cursor): void
  refuse(error: unknown): void
}

const POLL_MS = 25
const IDLE_POLL_MS = 60_000

const shuttingDown = (): ApiError => new ApiError('shutting_down', 'this replica is shutting down')

/** This replica's one subscription to the changes of all replicas. It reads the store only while someone follows. */
export class Feed {
  readonly #database: Database
  readonly #followers = new Set<Follower>()
  readonly #loop: Loop
  #arrivals: Arrival[] = []
  #cursor: Cursor | undefined
  #timer: NodeJS.Timeout | undefined
  #isClosed = false

  constructor(database: Database, onError: (error: unknown) => void) {
    this.#database = database
    this.#loop = new Loop(() => this.#pass(), IDLE_POLL_MS, onError)
  }

  /** Calls `join` between two deliveries, with the place that the feed has reached, which is no older than now. */
  whenCurrent(join: (cursor: Cursor) => void): Promise<void> {
    if (this.#isClosed) return Promise.reject(shuttingDown())
    return new Promise((resolve, refuse) => {
      this.#arrivals.push({ admit: (cursor) => resolve(join(cursor)), refuse })
      this.#loop.start()
      this.#loop.wake()
    })
  }

  /** Call it from `whenCurrent`. */
  follow(follower: Follower): void {
    this.#followers.add(follower)
  }

  leave(follower: Follower): void {
    this.#followers.delete(follower)
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await this.#loop.stop()
    clearTimeout(this.#timer)
    for (const { refuse } of this.#arrivals) refuse(shuttingDown())
    for (const follower of this.#followers) follower.close()
  }

  async #pass(): Promise<boolean> {
    const arrivals = this.#arrivals
    this.#arrivals = []
    if (this.#followers.size === 0) this.#cursor = undefined
    if (!this.#cursor && arrivals.length === 0) return false
    try {
      const cursor = await this.#catchUp()
      for (const { admit } of arrivals) admit(cursor)
    } catch (error) {
      for (const { refuse } of arrivals) refuse(error)
      throw error
    } finally {
      clearTimeout(this.#timer)
      this.#timer = setTimeout(() => this.#loop.wake(), POLL_MS)
    }
    return false
  }

  async #catchUp(): Promise<Cursor> {
    const { partitions } = this.#database
    const latest = await Promise.all(partitions.map((partition) => partition.lastChange()))
    this.#cursor ??= latest
    for await (const changes of readChanges(partitions, this.#cursor, latest)) {
      for (const follower of this.#followers) await follower.receive(changes)
      this.#cursor = changes.at(-1)?.cursor ?? this.#cursor
    }
    return this.#cursor
  }
}
