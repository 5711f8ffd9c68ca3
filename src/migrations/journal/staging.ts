import { rmSync } from 'node:fs'
import type { Content } from '../../store/contract.ts'
import { Connection } from '../../store/sqlite/connection.ts'

// A frame holds operations, as fields that each end in NUL.
const DELETE = 'D'
const CHANGES = 'C'
const FIELDS_OF_CHANGES = 3
/** Stands for a part that is the same as in the record before. */
const UNCHANGED = '\x01'
const END = '\0'

/** Where the journal is played to its end. It is a file, since the journal may hold more than this heap does. */
export class Staging implements Disposable {
  readonly #file: string
  readonly #sql: Connection

  constructor(file: string) {
    rmSync(file, { force: true })
    this.#file = file
    this.#sql = new Connection(file)
    this.#sql.exec(`PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA cache_size = -32000;
      CREATE TABLE staged (id TEXT NOT NULL UNIQUE, fields BLOB NOT NULL); BEGIN`)
  }

  play(frame: Buffer): void {
    const fields = frame.toString().split(END).values()
    const next = (): string => fields.next().value ?? ''
    for (let operation = next(); operation !== ''; operation = next()) {
      if (operation === DELETE) this.#sql.run('DELETE FROM staged WHERE id = ?', next())
      else if (operation === CHANGES) Array.from({ length: FIELDS_OF_CHANGES }, next)
      else this.#put(next(), next(), Array.from({ length: Number(next()) }, next))
    }
  }

  /** In the order in which they were made. */
  *records(): Iterable<[id: string, content: Content]> {
    const after = (number: number): [number, string, Uint8Array] | undefined =>
      this.#sql.row('SELECT rowid, id, fields FROM staged WHERE rowid > ? ORDER BY rowid LIMIT 1', number)
    for (let row = after(0); row; row = after(row[0])) yield [row[1], unpack(row[2])]
  }

  [Symbol.dispose](): void {
    this.#sql[Symbol.dispose]()
    rmSync(this.#file)
  }

  #put(id: string, head: string, written: readonly string[]): void {
    const [packed] =
      (written.includes(UNCHANGED) && this.#sql.row<[Uint8Array]>('SELECT fields FROM staged WHERE id = ?', id)) || []
    const before = packed && unpack(packed)
    const parts = written.map((part, n) => (part === UNCHANGED ? before?.parts[n] : part))
    // A snapshot was taken while writes went on, so it can lack a record that the log changes and later deletes.
    if (parts.includes(undefined)) return
    this.#sql.run(
      'INSERT INTO staged VALUES (?, ?) ON CONFLICT DO UPDATE SET fields = excluded.fields',
      id,
      Buffer.from([head, ...parts].join(END)),
    )
  }
}

function unpack(bytes: Uint8Array): Content {
  const [head = '', ...parts] = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString().split(END)
  return { head, parts }
}
