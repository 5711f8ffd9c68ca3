import type { Logger } from 'pino'
import { messageOf } from '../../support/errors.ts'
import { encodeFrame } from './frames.ts'
import type { Journal } from './journal.ts'
import type { Memory } from './memory.ts'

const SLACK_BYTES = 4 * 2 ** 20
const PAUSE_AFTER_FAILURE_MS = 30_000

/** Keeps the journal within about twice the size of what it describes. */
export class Compaction {
  readonly #journal: Journal
  readonly #memory: Memory
  /** Resolves once all that is in memory now is also in the log. */
  readonly #logged: () => Promise<void>
  readonly #log: Logger
  #running: Promise<void> | undefined
  #notBefore = 0
  #isStopped = false

  constructor(journal: Journal, memory: Memory, logged: () => Promise<void>, log: Logger) {
    this.#journal = journal
    this.#memory = memory
    this.#logged = logged
    this.#log = log
  }

  isDue(): boolean {
    const liveBytes = this.#memory.recordBytes + this.#memory.changes.bytes
    if (this.#journal.bytes < 2 * liveBytes + SLACK_BYTES) return false
    return !this.#running && !this.#isStopped && Date.now() >= this.#notBefore
  }

  /** Call it between two appends. It returns when they may go on, and the snapshot follows in the background. */
  async start(): Promise<void> {
    const rotation = this.#journal.rotate()
    this.#running = this.#compact(rotation)
    await rotation
  }

  async stop(): Promise<void> {
    this.#isStopped = true
    await this.#running
  }

  async #compact(rotation: Promise<number>): Promise<void> {
    try {
      await this.#journal.replaceHistory(await rotation, this.#frames())
      this.#log.debug({ bytes: this.#journal.bytes }, 'compacted the journal')
    } catch (error) {
      if (!this.#isStopped) this.#log.warn({ reason: messageOf(error) }, 'could not compact the journal')
      this.#notBefore = Date.now() + PAUSE_AFTER_FAILURE_MS
    }
    this.#running = undefined
  }

  async *#frames(): AsyncIterable<Buffer> {
    for (const piece of this.#memory.snapshot()) {
      if (this.#isStopped) throw new Error('stopped')
      yield encodeFrame(piece)
    }
    // The snapshot may hold half of a commit that was made meanwhile. It counts only once the log has the whole.
    await this.#logged()
  }
}
