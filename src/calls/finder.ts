import { awaitsApproval, type Call } from '../lifecycle/call.ts'
import type { Index } from '../store/contract.ts'
import { MAX_READ_BYTES } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { positionAt } from '../store/ids.ts'
import { readMembers, readPage, scanMembers } from '../store/paging.ts'
import { SECOND } from '../support/units.ts'
import type { Deadlines } from './deadlines.ts'
import { Selection } from './filters.ts'
import { wasInFormat1 } from './format-1.ts'
import { APPROVALS } from './indexes.ts'
import { CALL } from './kind.ts'
import type { Redaction } from './redaction.ts'
import { STATE_INDEXES } from './states.ts'

export interface CallList {
  readonly calls: readonly Call[]
  readonly nextCursor: string | null
}

/** Filters that seldom hold together end a page early, with a cursor, instead of holding up the process. */
const MAX_EXAMINED = 5000
const MAX_EXAMINED_BYTES = 8 * MAX_READ_BYTES
const READ_SIZE = 250

/** Until a migration is done, the indexes that it adds lack older calls. */
interface Migrating {
  isDone(): Promise<boolean>
}

/** Between them, the indexes and the further keys hold every match. */
interface Source {
  readonly indexes: readonly Index[]
  readonly more: readonly string[]
}

/** Keys, newest first, among which are all the matches down to `end`, or without one down to the oldest call. */
interface Stretch {
  readonly keys: readonly string[]
  readonly end: string | undefined
}

/** The stretch that reaches further back leads, so a page costs what its rarest filter does. */
function intersect(a: Stretch, b: Stretch): Stretch {
  const [longer, { keys, end = '' }] = (a.end ?? '') <= (b.end ?? '') ? [a, b] : [b, a]
  const inShorter = new Set(keys)
  return { keys: longer.keys.filter((key) => key < end || inShorter.has(key)), end: longer.end }
}

/** Pages through the calls that pass some filters. */
export class Finder {
  readonly #database: Database
  readonly #deadlines: Deadlines
  readonly #redaction: Redaction
  readonly #migration: Migrating

  constructor(database: Database, deadlines: Deadlines, redaction: Redaction, migration: Migrating) {
    this.#database = database
    this.#deadlines = deadlines
    this.#redaction = redaction
    this.#migration = migration
  }

  /** Newest first. */
  async calls(
    selection: Selection,
    limit: number,
    cursor: string | undefined,
    signal?: AbortSignal,
  ): Promise<CallList> {
    const sources = await this.#sourcesOf(selection)
    const calls: Call[] = []
    const total = { examined: 0, examinedBytes: 0, bytes: 0 }
    let after = [cursor, selection.keysBelow].sort()[0]
    for (let size = Math.min(limit + 1, READ_SIZE); ; size = READ_SIZE) {
      const stretch = (
        await Promise.all(sources.map((source) => this.#read(source, after, selection.keysFrom, size)))
      ).reduce(intersect)
      const { found, next } = await readMembers(this.#database, CALL, stretch.keys)
      for (const { value: call, bytes } of found) {
        total.examinedBytes += bytes
        if (!this.#matches(selection, call)) continue
        if (calls.length === limit || total.bytes >= MAX_READ_BYTES)
          return { calls, nextCursor: calls.at(-1)?.key ?? null }
        calls.push(call)
        total.bytes += bytes
      }
      after = next ?? stretch.end
      total.examined += size
      if (
        after === undefined ||
        total.examined >= MAX_EXAMINED ||
        total.examinedBytes >= MAX_EXAMINED_BYTES ||
        signal?.aborted
      )
        return { calls, nextCursor: after ?? null }
    }
  }

  /** Every match, a page at a time. */
  async *pages(selection: Selection, limit: number, signal?: AbortSignal): AsyncIterable<readonly Call[]> {
    for (let cursor: string | null | undefined; cursor !== null; ) {
      signal?.throwIfAborted()
      const { calls, nextCursor } = await this.calls(selection, limit, cursor, signal)
      yield calls
      cursor = nextCursor
    }
  }

  /** Soonest deadline first. */
  async approvals(overdue: boolean | undefined, limit: number, cursor: string | undefined): Promise<CallList> {
    const selection = new Selection(overdue === undefined ? {} : { overdue })
    // A call whose deadline has passed is overdue, so those that are not can be found without reading the others.
    const from = overdue === false ? positionAt(Date.now() - SECOND) : undefined
    const { found, next } = await readPage(this.#database, CALL, { indexes: [APPROVALS], after: cursor ?? from, limit })
    const calls = found.map(({ value }) => value)
    return {
      calls: calls.filter((call) => awaitsApproval(call) && this.#matches(selection, call)),
      nextCursor: next,
    }
  }

  #matches(selection: Selection, call: Call): boolean {
    return selection.matches(call, this.#deadlines.isOverdue(call, Date.now()), (stored) =>
      this.#redaction.shown(stored),
    )
  }

  async #sourcesOf(selection: Selection): Promise<Source[]> {
    const areAllFilled = await this.#migration.isDone()
    const sources: Source[] = selection.indexes
      .filter((index) => areAllFilled || wasInFormat1(index))
      .map((index) => ({ indexes: [index], more: [] }))
    const states = STATE_INDEXES.filter((state) => selection.allows(state))
    if (sources.length > 0 && states.length === STATE_INDEXES.length) return sources
    const unmarked = selection.overdue ? (await this.#deadlines.unmarked()).calls : []
    return [...sources, { indexes: states, more: unmarked.map(({ key }) => key) }]
  }

  async #read(
    { indexes, more }: Source,
    after: string | undefined,
    until: string | undefined,
    limit: number,
  ): Promise<Stretch> {
    const indexed = await scanMembers(this.#database, { indexes, descending: true, after, until, limit })
    const within = more.filter((key) => key < (after ?? '~') && key > (until ?? ''))
    const keys = [...new Set([...indexed, ...within])].sort().reverse().slice(0, limit)
    return { keys, end: keys.length === limit ? keys.at(-1) : undefined }
  }
}
