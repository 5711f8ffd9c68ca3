import { chmodSync, closeSync, mkdirSync, openSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite'
import { messageOf, SetupError } from '../../support/errors.ts'
import { FORMAT_VERSION } from '../contract.ts'
import type { KindName } from './schema.ts'
import { SCHEMA, viewOf } from './schema.ts'

export const DATABASE_FILE = 'toolhook.db'

const USUAL_NAMES = /^(toolhook\.|journal[.-]|credentials\.env|lock$|lost\+found$)/
const BUSY = 5
const CORRUPT = 11
const NOT_A_DATABASE = 26

// The lock is the kernel's, and lasts from the first write until the process ends, however that ends. Closing any
// other descriptor of the file would release it too, so nothing else in this process may open the file.
const PRAGMAS = `
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -48000;
PRAGMA wal_autocheckpoint = 4000;`

function codeOf(error: unknown): number {
  return ((error as { errcode?: number }).errcode ?? 0) & 0xff
}

export const isLocked = (error: unknown): boolean => codeOf(error) === BUSY
export const isDamage = (error: unknown): boolean => [CORRUPT, NOT_A_DATABASE].includes(codeOf(error))

export function inUse(directory: string): SetupError {
  return new SetupError(`DATA_DIR ${directory} is in use by another toolhook. Replicas need REDIS_URL`)
}

export function damaged(file: string, fault: string): SetupError {
  const wayOut =
    "Move it aside, with its -wal file, and then run toolhook restore or start empty. sqlite3's .recover may save most of it"
  return new SetupError(`${file} is damaged (${fault}). ${wayOut}`)
}

/** Closing a directory such as /tmp, or a project's root, would lock out its other users. */
function isOursAlone(directory: string): boolean {
  return (
    statSync(directory).uid === process.getuid?.() && readdirSync(directory).every((name) => USUAL_NAMES.test(name))
  )
}

/** SQLite would make the file readable by all. It gives its other files the mode of this one. */
export function createPrivately(file: string): void {
  if (!statSync(file, { throwIfNoEntry: false })) closeSync(openSync(file, 'a', 0o600))
}

/** The one connection. Statements are prepared once, and give rows as lists. */
export class Connection {
  readonly #database: DatabaseSync
  readonly #statements = new Map<string, StatementSync>()

  constructor(file: string) {
    this.#database = new DatabaseSync(file, { returnArrays: true })
  }

  exec(sql: string): void {
    this.#database.exec(sql)
  }

  run(sql: string, ...values: SQLInputValue[]): { changes: number; lastInsertRowid: number } {
    return this.#prepared(sql).run(...values) as { changes: number; lastInsertRowid: number }
  }

  row<Row extends unknown[]>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#prepared(sql).get(...values) as Row | undefined
  }

  rows<Row extends unknown[]>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#prepared(sql).all(...values) as unknown as Row[]
  }

  number(sql: string, ...values: SQLInputValue[]): number {
    return this.row<[number]>(sql, ...values)?.[0] ?? 0
  }

  transact<Result>(work: () => Result): Result {
    this.run('BEGIN IMMEDIATE')
    try {
      const result = work()
      this.run('COMMIT')
      return result
    } finally {
      if (this.#database.isTransaction) this.run('ROLLBACK')
    }
  }

  close(): void {
    this.#database.close()
  }

  #prepared(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => this.#database.prepare(sql))
  }
}

function setUp(sql: Connection, file: string, kinds: readonly KindName[]): Connection {
  sql.exec(PRAGMAS)
  // This write also syncs whatever a killed process wrote last, which is served from now on.
  sql.transact(() => {
    const format = sql.number('PRAGMA user_version')
    if (format > FORMAT_VERSION)
      throw new SetupError(`${file} has format ${format}, and this toolhook reads format ${FORMAT_VERSION}: upgrade it`)
    if (format === 0) sql.exec(`${SCHEMA} INSERT INTO meta VALUES ('first format', ${FORMAT_VERSION});`)
    sql.exec(`${kinds.map(viewOf).join('')} PRAGMA user_version = ${FORMAT_VERSION};`)
    // Checking every page would make the start as slow as the store is large, so this follows each table's edges.
    for (const [table] of sql.rows<[string]>("SELECT name FROM sqlite_schema WHERE type = 'table'"))
      for (const end of ['ASC', 'DESC']) sql.row(`SELECT * FROM ${table} ORDER BY 1 ${end} LIMIT 1`)
  })
  return sql
}

/** Opens the database of a directory, or without one a database in memory, and holds it against other processes. */
export function connect(directory: string | undefined, kinds: readonly KindName[]): Connection {
  if (directory === undefined) return setUp(new Connection(':memory:'), ':memory:', kinds)
  const file = join(directory, DATABASE_FILE)
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 })
    if (isOursAlone(directory)) chmodSync(directory, 0o700)
    createPrivately(file)
    return setUp(new Connection(file), file, kinds)
  } catch (error) {
    if (error instanceof SetupError) throw error
    if (isLocked(error)) throw inUse(directory)
    throw isDamage(error)
      ? damaged(file, messageOf(error))
      : new SetupError(`DATA_DIR cannot be used: ${messageOf(error)}`)
  }
}
