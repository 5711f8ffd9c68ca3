import { conversationIdOf, rememberUser } from '../calls/conversations.ts'
import type { Worker } from '../jobs/worker.ts'
import type { Database } from '../store/database.ts'
import { ApiError } from '../support/errors.ts'
import type { Watch } from '../tools/watching/watch.ts'
import type { Watches } from '../tools/watching/watches.ts'

/** What a passed-on request has shown of its conversation. */
export interface Note {
  readonly userId?: string
  /** Whether toolhook may soon have a tool to run there. */
  readonly isActive?: true
  readonly message?: Pick<Watch, 'runId'>
}

/** The platform has acted on the request already, so its answer does not wait long for the store. */
const PATIENCE_MS = 250
const MOST_UNSAVED = 10_000
const SAVED_AT_ONCE = 64

/** Stores the users of conversations, and begins their watches. While the store is down, it keeps them in memory. */
export class Notes {
  readonly #database: Database
  readonly #worker: Worker
  readonly #watches: Watches | undefined
  /** By conversation, oldest first. */
  readonly #unsaved = new Map<string, Note>()

  constructor(database: Database, worker: Worker, watches: Watches | undefined) {
    this.#database = database
    this.#worker = worker
    this.#watches = watches
  }

  /** It waits only for a note that begins a watch. */
  async take(conversationKey: string, note: Note): Promise<void> {
    const beginsWatch = note.isActive && this.#watches
    if (!beginsWatch && !note.userId) return
    const saving = this.#save(conversationKey, note).catch((error: unknown) => this.#worker.report(error))
    if (!beginsWatch) return
    const { promise: impatience, resolve } = Promise.withResolvers<void>()
    using _timer = setTimeout(resolve, PATIENCE_MS)
    await Promise.race([saving, impatience])
  }

  async sweep(): Promise<boolean> {
    const keys = this.#unsaved.keys().take(SAVED_AT_ONCE).toArray()
    const saved = await Promise.all(keys.map((key) => this.#save(key, {})))
    return !saved.includes(false) && this.#unsaved.size > 0
  }

  /** Says whether the store took it. */
  #save(conversationKey: string, latest: Note): Promise<boolean> {
    const note = { ...this.#unsaved.get(conversationKey), ...latest }
    this.#unsaved.delete(conversationKey)
    return this.#worker.leases.keep([], async () => {
      try {
        await this.#database.transact(conversationIdOf(conversationKey), (transaction) => {
          if (note.userId) rememberUser(transaction, conversationKey, note.userId)
          if (note.isActive) this.#watches?.noteActivity(transaction, conversationKey, note.message)
        })
        return true
      } catch (error) {
        if (!(error instanceof ApiError)) throw error
        if (this.#unsaved.size < MOST_UNSAVED)
          this.#unsaved.set(conversationKey, { ...note, ...this.#unsaved.get(conversationKey) })
        return false
      }
    })
  }
}
