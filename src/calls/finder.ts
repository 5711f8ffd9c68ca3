import { type Call, statusOf } from '../lifecycle/call.ts'
import type { Index } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { MAX_PAGE_BYTES, readMembers, readPage, scanMembers } from '../store/paging.ts'
import type { Deadlines } from './deadlines.ts'
import type { CallFilters } from './filters.ts'
import { Selection } from './filters.ts'
import { APPROVALS } from './indexes.ts'
import { CALL } from './kind.ts'
import { STATE_INDEXES } from './states.ts'

export interface CallList {
  readonly calls: readonly Call[]
  readonly nextCursor: string | null
}

/** Filters that seldom hold together end a page early, with a cursor, instead of holding up the process. */
const MAX_EXAMINED = 5000
const MAX_EXAMINED_BYTES = 8 * MAX_PAGE_BYTES
const LATER_READ_SIZE = 250

/** Pages through the calls that pass some filters. */
export class Finder {
  readonly #database: Database
  readonly #deadlines: Deadlines

  constructor(database: Database, deadlines: Deadlines) {
    this.#database = database
    this.#deadlines = deadlines
  }

  /** Newest first. */
  async calls(filters: CallFilters, limit: number, cursor: string | undefined): Promise<CallList> {
    const selection = new Selection(filters)
    const indexes = await this.#narrowest(selection)
    const unmarked = filters.overdue ? (await this.#deadlines.unmarked()).calls.map(({ key }) => key) : []
    const calls: Call[] = []
    const total = { examined: 0, examinedBytes: 0, bytes: 0 }
    for (let after = cursor, size = limit + 1; ; size = LATER_READ_SIZE) {
      const indexed = await scanMembers(this.#database, { indexes, descending: true, after, limit: size })
      const lately = unmarked.filter((key) => after === undefined || key < after)
      const keys = [...new Set([...indexed, ...lately])].sort().reverse().slice(0, size)
      const { found, next } = await readMembers(this.#database, CALL, keys)
      for (const { value: call, bytes } of found) {
        total.examinedBytes += bytes
        if (!selection.matches(call, this.#deadlines.isOverdue(call, Date.now()))) continue
        if (calls.length === limit || total.bytes >= MAX_PAGE_BYTES)
          return { calls, nextCursor: calls.at(-1)?.key ?? null }
        calls.push(call)
        total.bytes += bytes
      }
      after = next ?? (keys.length === size ? keys.at(-1) : undefined)
      total.examined += size
      if (after === undefined || total.examined >= MAX_EXAMINED || total.examinedBytes >= MAX_EXAMINED_BYTES)
        return { calls, nextCursor: after ?? null }
    }
  }

  /** Soonest deadline first. */
  async approvals(limit: number, cursor: string | undefined): Promise<CallList> {
    const { found, next } = await readPage(this.#database, CALL, { indexes: [APPROVALS], after: cursor, limit })
    const calls = found.map(({ value }) => value).filter((call) => statusOf(call) === 'REQUIRES_CONFIRMATION')
    return { calls, nextCursor: next }
  }

  /** The smallest set of calls that holds all the matches. */
  async #narrowest(selection: Selection): Promise<readonly Index[]> {
    const states = STATE_INDEXES.filter((state) => selection.allows(state))
    const others = selection.indexes
    if (others.length === 0 || states.length === 0) return states
    if (others.length === 1 && states.length === STATE_INDEXES.length) return others

    const sizes = await this.#database.sizes([...others, ...states])
    const sizeOfStates = sizes.splice(others.length).reduce((sum, size) => sum + size)
    const smallest = Math.min(...sizes)
    return sizeOfStates < smallest ? states : [others[sizes.indexOf(smallest)] as Index]
  }
}
