import type { Index, Range } from '../contract.ts'
import { boundsOf } from './bounds.ts'
import type { Connection } from './connection.ts'
import { Lookups } from './lookups.ts'
import type { Flat, ThreadOptions } from './messages.ts'

const scanning = (order: string): string =>
  `SELECT member FROM entries WHERE name = ? AND value = ? AND member > ? AND member < ? ORDER BY member ${order} LIMIT ?`
const [UPWARDS, DOWNWARDS] = [scanning('ASC'), scanning('DESC')]

const sizeGroup = (name: string): string => `size:${name}`

/** The tables `entries` and `tallies`, and through `Lookups` the other indexes. */
export class IndexTables {
  readonly #sql: Connection
  readonly #uses: ThreadOptions['indexUses']
  readonly #lookups: Lookups
  /** How the present transaction changes each tally. Most commits of a group change the same few. */
  readonly #counted = new Map<string, Map<string, number>>()

  constructor(sql: Connection, uses: ThreadOptions['indexUses']) {
    this.#sql = sql
    this.#uses = uses
    this.#lookups = new Lookups(sql)
  }

  /** Begins each transaction. What it returns forgets that transaction, should it fail. */
  begin(): () => void {
    this.#counted.clear()
    return this.#lookups.begin()
  }

  change(entries: Flat, tallies: Flat, step: 1 | -1): void {
    for (let n = 0; n < entries.length; n += 3)
      this.#changeEntry(entries[n] as string, entries[n + 1] as string, entries[n + 2] as string, step)
    for (let n = 0; n < tallies.length; n += 2) this.#count(tallies[n] as string, tallies[n + 1] as string, step)
  }

  /** Ends each transaction. */
  save(): void {
    this.#lookups.save()
    for (const [group, changes] of this.#counted)
      for (const [name, change] of changes) {
        if (change === 0) continue
        this.#sql.run(
          'INSERT INTO tallies VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count',
          group,
          name,
          change,
        )
        if (change < 0) this.#sql.run('DELETE FROM tallies WHERE "group" = ? AND name = ? AND count = 0', group, name)
      }
  }

  scan(range: Range): string[] {
    const { name, value, descending, limit } = range
    if (this.#uses[name] === 'lookup') return this.#lookups.scan(range)
    return this.#sql.rows<[string]>(descending ? DOWNWARDS : UPWARDS, name, value, ...boundsOf(range), limit).flat()
  }

  size({ name, value }: Index): number {
    if (this.#uses[name] !== 'counted') throw new Error(`the indexes named ${name} are not counted`)
    return this.#tally(sizeGroup(name), value)
  }

  tallies(group: string, names?: readonly string[]): Map<string, number> {
    if (!names)
      return new Map(this.#sql.rows<[string, number]>('SELECT name, count FROM tallies WHERE "group" = ?', group))
    return new Map(names.map((name) => [name, this.#tally(group, name)] as const).filter(([, count]) => count !== 0))
  }

  #tally(group: string, name: string): number {
    return this.#sql.number('SELECT count FROM tallies WHERE "group" = ? AND name = ?', group, name)
  }

  #changeEntry(name: string, value: string, member: string, step: 1 | -1): void {
    const use = this.#uses[name]
    if (use === 'lookup') {
      this.#lookups[step > 0 ? 'add' : 'remove'](name, value, member)
      return
    }
    const statement =
      step > 0
        ? 'INSERT OR IGNORE INTO entries VALUES (?, ?, ?)'
        : 'DELETE FROM entries WHERE name = ? AND value = ? AND member = ?'
    const { changes } = this.#sql.run(statement, name, value, member)
    if (use === 'counted') this.#count(sizeGroup(name), value, step * changes)
  }

  #count(group: string, name: string, change: number): void {
    const changes = this.#counted.getOrInsertComputed(group, () => new Map())
    changes.set(name, (changes.get(name) ?? 0) + change)
  }
}
