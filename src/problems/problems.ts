import { randomUUID } from 'node:crypto'
import { entry, type Index } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { globalId, positionAt } from '../store/ids.ts'
import { jsonKind } from '../store/kind.ts'
import { eachPage } from '../store/paging.ts'
import { ApiError } from '../support/errors.ts'
import { HOUR } from '../support/units.ts'
import type { Ledger, Occurrences } from './ledger.ts'
import { addIgnored, addProblem, emptyLedger, isWithin, prune, sumLedgers } from './ledger.ts'
import type { ProblemCode, ProblemReport } from './schemas.ts'

interface SavedLedger {
  readonly id: string
  readonly savedAt: number
  readonly problems: [string, Occurrences][]
  readonly ignored: [string, Occurrences][]
}

const LEDGERS: Index = { name: 'ledgers', value: 'all' }
export const LEDGER = jsonKind<SavedLedger>('p', 'problems', ({ id }) => [entry(LEDGERS, positionAt(0) + id)])

const PAGE_SIZE = 100

/**
 * What has gone wrong in the last hour, over the whole deployment. Each process counts in memory, and saves its whole
 * ledger under an id of its own: replicas never collide, and a save that is repeated counts nothing twice.
 */
export class Problems {
  readonly #database: Database
  readonly #id = globalId(LEDGER, randomUUID())
  readonly #own = emptyLedger()
  /** As they were last read. */
  #others: Ledger[] = []
  #notes = 0
  #savedNotes = 0

  constructor(database: Database) {
    this.#database = database
  }

  /**
   * Counts one attempt that failed. `message` gives the cause and what to do. Every reader sees it, so it must hold no
   * secret, argument or result, nor what a peer answered.
   */
  note(code: ProblemCode, message: string): void {
    addProblem(this.#own, code, message, Date.now())
    this.#notes++
  }

  noteIgnored(eventName: string): void {
    addIgnored(this.#own, eventName, Date.now())
    this.#notes++
  }

  /** While the store is down, it goes by what this replica knows. `outage` is why it cannot be written now. */
  async report(outage?: string): Promise<ProblemReport> {
    try {
      this.#others = (await this.#readAll())
        .filter(({ id }) => id !== this.#id)
        .map(({ problems, ignored }) => ({ problems: new Map(problems), ignored: new Map(ignored) }))
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
    }
    return sumLedgers([this.#own, ...this.#others], Date.now(), outage)
  }

  /** Writes only if something has been noted since the last save. */
  async save(): Promise<boolean> {
    const [id, notes, savedAt] = [this.#id, this.#notes, Date.now()]
    prune(this.#own, savedAt)
    if (notes === this.#savedNotes) return false
    const { problems, ignored } = structuredClone(this.#own)
    await this.#database.transactEvenWhenFull(id, (transaction) =>
      transaction.put(LEDGER, id, { id, savedAt, problems: [...problems], ignored: [...ignored] }),
    )
    this.#savedNotes = notes
    return false
  }

  async removeExpired(): Promise<boolean> {
    const isExpired = (ledger?: SavedLedger): boolean => !!ledger && !isWithin(HOUR, ledger.savedAt, Date.now())
    for (const { id } of (await this.#readAll()).filter(isExpired))
      await this.#database.transactEvenWhenFull(id, (transaction) => {
        if (isExpired(transaction.guess(LEDGER, id))) transaction.delete(LEDGER, id)
      })
    return false
  }

  async #readAll(): Promise<SavedLedger[]> {
    const pages = await Array.fromAsync(eachPage(this.#database, LEDGER, { indexes: [LEDGERS], limit: PAGE_SIZE }))
    return pages.flatMap(({ found }) => found.map(({ value }) => value))
  }
}
