import type { Database } from '../store/database.ts'
import { ApiError } from '../support/errors.ts'
import { SECOND } from '../support/units.ts'
import type { Problems } from './problems.ts'

/** A write that worked is believed for this long, so that watching an idle store writes little. */
const TRUST_FOR_MS = 3 * SECOND

function adviceOn({ message }: ApiError): string {
  return `Events get 503, because ${message.replace(/\.$/, '')}. Mend that before the sender stops retrying.`
}

/** Finds out, by a write of nothing, whether an event could be stored now. */
export class StoreProbe {
  /** When the store last refused a delivery, on the clock of `performance.now`. */
  lastRefusalAt = Number.NEGATIVE_INFINITY
  readonly #database: Database
  readonly #problems: Problems
  #probing: Promise<void> | undefined
  #trustedUntil = 0

  constructor(database: Database, problems: Problems) {
    this.#database = database
    this.#problems = problems
  }

  /** Rejects with the reason. Anyone may ask, so callers share a write instead of each making one. */
  check(): Promise<void> {
    this.#probing ??= this.#write()
    return this.#probing
  }

  /** Why events get 503 now, and what to do; nothing if they do not. */
  async outage(): Promise<string | undefined> {
    try {
      if (performance.now() >= this.#trustedUntil) await this.check()
      return undefined
    } catch (error) {
      if (error instanceof ApiError) return adviceOn(error)
      throw error
    }
  }

  /** For a delivery that the store has refused. */
  noteRefusal(refusal: ApiError): void {
    this.#trustedUntil = 0
    this.lastRefusalAt = performance.now()
    this.#problems.note('store_unwritable', adviceOn(refusal))
  }

  async #write(): Promise<void> {
    let trustForMs = 0
    try {
      await this.#database.probe()
      trustForMs = TRUST_FOR_MS
    } finally {
      this.#probing = undefined
      this.#trustedUntil = performance.now() + trustForMs
    }
  }
}
