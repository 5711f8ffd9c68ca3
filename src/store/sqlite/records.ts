import type { StoredRecord } from '../contract.ts'
import type { Connection } from './connection.ts'
import { damage } from './connection.ts'
import type { PackedWrite } from './messages.ts'
import { MAX_PARTS } from './schema.ts'

const IDS_IN_ONE_PAGE = 500

/** The tables `records` and `parts`. */
export class RecordTables {
  readonly #sql: Connection

  constructor(sql: Connection) {
    this.#sql = sql
  }

  find(id: string): [number: number, version: number] | undefined {
    return this.#sql.row('SELECT number, version FROM records WHERE id = ?', id)
  }

  read(id: string): StoredRecord | undefined {
    const row = this.#sql.row<[number, number, number, number, string]>(
      'SELECT number, version, part_count, part_rows, head FROM records WHERE id = ?',
      id,
    )
    if (!row) return undefined
    const [number, version, partCount, partRows, head] = row
    const parts = Array<string>(partCount).fill('')
    if (partRows === 0) return { version, head, parts }
    const first = number * MAX_PARTS
    const rows = this.#sql.rows<[number, string]>(
      'SELECT part, text FROM parts WHERE key >= ? AND key < ?',
      first,
      first + partCount,
    )
    if (rows.length !== partRows) throw damage(`the record ${id} lacks a part`)
    for (const [part, text] of rows) parts[part] = text
    return { version, head, parts }
  }

  /** It stops at the record that was last when it began, or a slow reader would never catch up with the writers. */
  ids(from: string | undefined): { ids: string[]; next: string | null } {
    const [after = 0, last = this.#sql.number('SELECT max(number) FROM records')] = from?.split('-').map(Number) ?? []
    const rows = this.#sql.rows<[number, string]>(
      'SELECT number, id FROM records WHERE number > ? AND number <= ? ORDER BY number LIMIT ?',
      after,
      last,
      IDS_IN_ONE_PAGE,
    )
    const next = rows.length === IDS_IN_ONE_PAGE ? `${rows.at(-1)?.[0]}-${last}` : null
    return { ids: rows.map(([, id]) => id), next }
  }

  /** `found` is the record's number, if it exists. */
  write([id, , head, partCount, parts, partRows]: PackedWrite, found: number | undefined, version: number): void {
    if (head === undefined) return
    const sql = this.#sql
    let number = found ?? 0
    if (head === null) sql.run('DELETE FROM records WHERE number = ?', number)
    else if (found)
      sql.run(
        'UPDATE records SET version = ?, part_count = ?, part_rows = ?, head = ? WHERE number = ?',
        version,
        partCount,
        partRows,
        head,
        number,
      )
    else
      number = sql.run(
        'INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?)',
        id,
        version,
        partCount,
        partRows,
        head,
      ).lastInsertRowid
    for (const [part, text] of parts) {
      if (text === '') sql.run('DELETE FROM parts WHERE key = ?', number * MAX_PARTS + part)
      else sql.run('INSERT OR REPLACE INTO parts (key, text) VALUES (?, ?)', number * MAX_PARTS + part, text)
    }
  }
}
