import { closeSync, existsSync, openSync } from 'node:fs'
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite'

export const PAGE_BYTES = 4096

const BUSY = 5
const CORRUPT = 11
const NOT_A_DATABASE = 26

function codeOf(error: unknown): number {
  return ((error as { errcode?: number }).errcode ?? 0) & 0xff
}

export const isLocked = (error: unknown): boolean => codeOf(error) === BUSY
export const isDamage = (error: unknown): boolean => [CORRUPT, NOT_A_DATABASE].includes(codeOf(error))

/** For damage that SQLite cannot see. */
export const damage = (fault: string): Error => Object.assign(new Error(fault), { errcode: CORRUPT })

/** Statements are prepared once, and give rows as lists. */
export class Connection implements Disposable {
  readonly #database: DatabaseSync
  readonly #statements = new Map<string, StatementSync>()

  /** Without a file, the database is in memory. */
  constructor(file?: string) {
    // SQLite would make the file readable by all. It gives its other files the mode of this one.
    if (file !== undefined && !existsSync(file)) closeSync(openSync(file, 'a', 0o600))
    this.#database = new DatabaseSync(file ?? ':memory:', { returnArrays: true })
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

  [Symbol.dispose](): void {
    this.#database.close()
  }

  #prepared(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => this.#database.prepare(sql))
  }
}
