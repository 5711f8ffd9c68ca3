// Each entry under a random value, such as a conversation's key, would dirty a page of its own in every commit, which
// halves the rate of ingest. So a commit only appends these entries to a list. They are filed in bulk, into a segment
// that holds their stretch of time and so stays small, however large the store grows.

import type { Range } from '../contract.ts'
import { AFTER_ALL, boundsOf } from './bounds.ts'
import type { Connection } from './connection.ts'

/** How many entries wait before they are filed, and how many a segment holds before it is split. */
export const LOOKUP_LIMITS = { unfiled: 4000, segment: 60_000 }

type Row = [name: string, value: string, member: string]

const SEGMENT_OF = 'SELECT number FROM segments WHERE start <= ? ORDER BY start DESC LIMIT 1'

const scanning = (order: string): string => `
  SELECT member FROM segments CROSS JOIN lookups ON segment = number
  WHERE start >= (SELECT max(start) FROM segments WHERE start <= ?3) AND start < ?4
    AND name = ?1 AND value = ?2 AND member > ?3 AND member < ?4
  ORDER BY start ${order}, member ${order} LIMIT ?5`
const [UPWARDS, DOWNWARDS] = [scanning('ASC'), scanning('DESC')]

/** The tables `lookups`, `segments` and `new_lookups`. */
export class Lookups {
  readonly #sql: Connection
  readonly #limits: typeof LOOKUP_LIMITS
  /** What `new_lookups` holds, and then what the present transaction has added. */
  #unfiled: Row[] = []
  #savedCount = 0
  #oldestUnfiled = AFTER_ALL

  constructor(sql: Connection, limits = LOOKUP_LIMITS) {
    this.#sql = sql
    this.#limits = limits
    for (const [json] of sql.rows<[string]>('SELECT rows FROM new_lookups'))
      for (const row of JSON.parse(json) as Row[]) this.add(...row)
    this.#savedCount = this.#unfiled.length
  }

  /** Begins each transaction. What it returns forgets that transaction, without a read that could fail too. */
  begin(): () => void {
    const [unfiled, savedCount, oldest] = [this.#unfiled, this.#savedCount, this.#oldestUnfiled]
    return () => {
      this.#unfiled = unfiled.slice(0, savedCount)
      this.#savedCount = savedCount
      this.#oldestUnfiled = oldest
    }
  }

  add(name: string, value: string, member: string): void {
    this.#unfiled.push([name, value, member])
    if (member < this.#oldestUnfiled) this.#oldestUnfiled = member
  }

  remove(name: string, value: string, member: string): void {
    if (member >= this.#oldestUnfiled) this.#file()
    const segment = this.#sql.number(SEGMENT_OF, member)
    const { changes } = this.#sql.run(
      'DELETE FROM lookups WHERE segment = ? AND name = ? AND value = ? AND member = ?',
      segment,
      name,
      value,
      member,
    )
    this.#resize(segment, -changes)
  }

  /** Ends each transaction. */
  save(): void {
    if (this.#unfiled.length >= this.#limits.unfiled) this.#file()
    if (this.#unfiled.length === this.#savedCount) return
    this.#sql.run('INSERT INTO new_lookups VALUES (?)', JSON.stringify(this.#unfiled.slice(this.#savedCount)))
    this.#savedCount = this.#unfiled.length
  }

  scan(range: Range): string[] {
    const { name, value, descending, limit } = range
    const [low, high] = boundsOf(range)
    const members = new Set(
      this.#sql.rows<[string]>(descending ? DOWNWARDS : UPWARDS, name, value, low, high, limit).flat(),
    )
    for (const row of this.#unfiled)
      if (row[1] === value && row[0] === name && row[2] > low && row[2] < high) members.add(row[2])
    const sorted = [...members].sort()
    return (descending ? sorted.reverse() : sorted).slice(0, limit)
  }

  #file(): void {
    const sql = this.#sql
    const segmentOf = new Map<string, number>()
    const bySegment = Map.groupBy(this.#unfiled, ([, , member]) =>
      segmentOf.getOrInsertComputed(member, () => sql.number(SEGMENT_OF, member)),
    )
    for (const [segment, rows] of bySegment) {
      let added = 0
      for (const row of rows)
        added += sql.run('INSERT OR IGNORE INTO lookups VALUES (?, ?, ?, ?)', segment, ...row).changes
      if (this.#resize(segment, added) > this.#limits.segment) this.#split(segment, rows)
    }
    sql.run('DELETE FROM new_lookups')
    sql.run("DELETE FROM segments WHERE size = 0 AND start != ''")
    this.#unfiled = []
    this.#savedCount = 0
    this.#oldestUnfiled = AFTER_ALL
  }

  /** Splits among the latest rows: near the end when members come in order, and near the middle when they do not. */
  #split(segment: number, latest: readonly Row[]): void {
    const start = latest.map(([, , member]) => member).sort()[latest.length >> 1] as string
    const made = this.#sql.run('INSERT OR IGNORE INTO segments (start, size) VALUES (?, 0)', start)
    if (made.changes === 0) return
    const moved = this.#sql.run(
      'UPDATE lookups SET segment = ? WHERE segment = ? AND member >= ?',
      made.lastInsertRowid,
      segment,
      start,
    )
    this.#resize(segment, -moved.changes)
    this.#resize(made.lastInsertRowid, moved.changes)
  }

  #resize(segment: number, change: number): number {
    return this.#sql.number('UPDATE segments SET size = size + ? WHERE number = ? RETURNING size', change, segment)
  }
}
