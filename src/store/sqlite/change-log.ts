import type { ChangeGroup, Offset } from '../contract.ts'
import { isBefore } from '../contract.ts'
import type { Connection } from './connection.ts'

const CHANGES_FORGOTTEN_AT_ONCE = 100_000

/** The table `changes`. Its last row always stays, so that the numbering goes on from it. */
export class ChangeLog {
  readonly #sql: Connection

  constructor(sql: Connection) {
    this.#sql = sql
  }

  last(): Offset {
    const [time = 0, count = 0] =
      this.#sql.row<[number, number]>('SELECT time, count FROM changes ORDER BY count DESC LIMIT 1') ?? []
    return { time, count }
  }

  append(changes: readonly string[], now: number): void {
    if (changes.length === 0) return
    const { time, count } = this.last()
    this.#sql.run(
      'INSERT INTO changes VALUES (?, ?, ?)',
      count + changes.length,
      Math.max(time, now),
      changes.join(' '),
    )
  }

  after(offset: Offset, maxGroups: number): ChangeGroup[] {
    // An offset from before the store was emptied has an earlier time, whatever its number.
    const [time] =
      this.#sql.row<[number]>('SELECT time FROM changes WHERE count <= ? ORDER BY count DESC LIMIT 1', offset.count) ??
      []
    const after = time !== undefined && time > offset.time ? 0 : offset.count
    return this.#sql
      .rows<[number, number, string]>(
        "SELECT time, count, words FROM changes WHERE count > ? AND words != '' ORDER BY count LIMIT ?",
        after,
        maxGroups,
      )
      .map(([time, count, words]) => ({ time, count, changes: words.split(' ') }))
  }

  forget({ time, count }: Offset): void {
    const first = this.#sql.row<[number, number]>('SELECT time, count FROM changes ORDER BY count LIMIT 1')
    if (!first || !isBefore({ time: first[0], count: first[1] }, { time, count })) return
    const last = this.last().count
    const end = Math.min(first[1] + CHANGES_FORGOTTEN_AT_ONCE, last)
    this.#sql.transact(() => {
      this.#sql.run('DELETE FROM changes WHERE count < ? AND (time, count) < (?, ?)', end, time, count)
      this.#sql.run(
        "UPDATE changes SET words = '' WHERE count = ? AND words != '' AND (time, count) < (?, ?)",
        end,
        time,
        count,
      )
    })
  }
}
