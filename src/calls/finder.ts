import { awaitsApproval, type Call } from '../lifecycle/call.ts'
import type { Index } from '../store/contract.ts'
import { MAX_READ_BYTES } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { positionAt } from '../store/ids.ts'
import { readMembers, readPage, scanMembers } from '../store/paging.ts'
import { SECOND } from '../support/units.ts'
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
const MAX_EXAMINED_BYTES = 8 * MAX_READ_BYTES
const LATER_READ_SIZE = 250

/** Keys, newest first, among which are all the matches down to `end`, or without one down to the oldest call. */
interface Stretch {
  readonly keys: readonly string[]
  readonly end: string | undefined
}

function intersect(a: Stretch, b: Stretch): Stretch {
  const [longer, { keys, end = '' }] = (a.end ?? '') <= (b.end ?? '') ? [a, b] : [b, a]
  const inShorter = new Set(keys)
  return { keys: longer.keys.filter((key) => key < end || inShorter.has(key)), end: longer.end }
}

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
    const unmarked = filters.overdue ? (await this.#deadlines.unmarked()).calls.map(({ key }) => key) : []
    const calls: Call[] = []
    const total = { examined: 0, examinedBytes: 0, bytes: 0 }
    for (let after = cursor, size = limit + 1; ; size = LATER_READ_SIZE) {
      const stretch = await this.#stretch(selection, unmarked, after, size)
      const { found, next } = await readMembers(this.#database, CALL, stretch.keys)
      for (const { value: call, bytes } of found) {
        total.examinedBytes += bytes
        if (!selection.matches(call, this.#deadlines.isOverdue(call, Date.now()))) continue
        if (calls.length === limit || total.bytes >= MAX_READ_BYTES)
          return { calls, nextCursor: calls.at(-1)?.key ?? null }
        calls.push(call)
        total.bytes += bytes
      }
      after = next ?? stretch.end
      total.examined += size
      if (after === undefined || total.examined >= MAX_EXAMINED || total.examinedBytes >= MAX_EXAMINED_BYTES)
        return { calls, nextCursor: after ?? null }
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
      calls: calls.filter(
        (call) => awaitsApproval(call) && selection.matches(call, this.#deadlines.isOverdue(call, Date.now())),
      ),
      nextCursor: next,
    }
  }

  /** The next keys that may match. Each filter's index is read, and the one that reaches furthest back leads. */
  async #stretch(
    selection: Selection,
    unmarked: readonly string[],
    after: string | undefined,
    limit: number,
  ): Promise<Stretch> {
    const read = async (indexes: readonly Index[], more: readonly string[] = []): Promise<Stretch> => {
      const indexed = await scanMembers(this.#database, { indexes, descending: true, after, limit })
      const keys = [...new Set([...indexed, ...more])].sort().reverse().slice(0, limit)
      return { keys, end: keys.length === limit ? keys.at(-1) : undefined }
    }
    const states = STATE_INDEXES.filter((state) => selection.allows(state))
    const reads = selection.indexes.map((index) => read([index]))
    if (reads.length === 0 || states.length < STATE_INDEXES.length)
      reads.push(
        read(
          states,
          unmarked.filter((key) => after === undefined || key < after),
        ),
      )
    return (await Promise.all(reads)).reduce(intersect)
  }
}
