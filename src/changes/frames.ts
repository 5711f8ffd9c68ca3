import { Selection } from '../calls/filters.ts'
import { CALL } from '../calls/kind.ts'
import type { CallViews } from '../calls/view.ts'
import type { Call } from '../lifecycle/call.ts'
import { MAX_READ_BYTES } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { readMembers } from '../store/paging.ts'
import { type Change, type Cursor, formatCursor } from './change-reader.ts'
import type { StreamQuery } from './schemas.ts'

/** Changes with their calls. Each is written out once, however many streams take it. */
export interface Frames {
  readonly cursor: Cursor
  /** How many changes they cover. */
  readonly count: number
  select(filters: StreamQuery): Buffer
}

export function resetFrame(cursor: Cursor): string {
  return `event: reset\nid: ${formatCursor(cursor)}\ndata: {"type":"reset"}\n\n`
}

export class FrameWriter {
  readonly #database: Database
  readonly #views: CallViews

  constructor(database: Database, views: CallViews) {
    this.#database = database
    this.#views = views
  }

  /** Of as many of the changes as a page of calls covers. */
  async ofFirst(changes: readonly Change[]): Promise<Frames> {
    const keys = [...new Set(changes.flatMap(({ key }) => key ?? []))]
    const { found, next } = await readMembers(this.#database, CALL, keys)
    const firstUnread = next === null ? undefined : keys[keys.indexOf(next) + 1]
    const unread = firstUnread ? changes.findIndex(({ key }) => key === firstUnread) : changes.length
    const sizes = new Map<string | undefined, number>(found.map(({ member, bytes }) => [member, bytes]))
    // A call is read once, but written out for each of its changes.
    let count = 0
    for (let bytes = 0; count < unread && bytes < MAX_READ_BYTES; count++) bytes += sizes.get(changes[count]?.key) ?? 0
    return this.#framesOf(
      changes.slice(0, count),
      new Map(found.flatMap(({ value }) => (value.erased ? [] : [[value.key, value]]))),
    )
  }

  #framesOf(changes: readonly Change[], calls: ReadonlyMap<string | undefined, Call>): Frames {
    const frames: Buffer[] = []
    const byFilters = new Map<string, Buffer>()
    const concatenate = (filters: StreamQuery): Buffer => {
      const selection = new Selection(filters)
      let hasReset = false
      const selected = changes.flatMap((change, n) => {
        const call = calls.get(change.key)
        // A change whose call has gone cannot be shown or filtered, so it is a gap; one reset covers a run of them.
        if (call ? !selection.matches(call) : hasReset) return []
        hasReset = !call
        frames[n] ??= Buffer.from(call ? this.#frame(change, call) : resetFrame(change.cursor))
        return [frames[n]]
      })
      return selected.length === 1 ? (selected[0] as Buffer) : Buffer.concat(selected)
    }
    return {
      cursor: (changes.at(-1) as Change).cursor,
      count: changes.length,
      select(filters) {
        return byFilters.getOrInsertComputed(JSON.stringify(filters), () => concatenate(filters))
      },
    }
  }

  #frame({ type, cursor }: Change, call: Call): string {
    // In JSON a line break can only be spacing, and in a stream it would end the data.
    const view = this.#views.summary(call).replaceAll(/[\r\n]/g, '')
    return `event: ${type}\nid: ${formatCursor(cursor)}\ndata: {"type":"${type}","call":${view}}\n\n`
  }
}
