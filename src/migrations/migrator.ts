import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { Logger } from 'pino'
import { FORMAT_VERSION } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { idOf } from '../store/ids.ts'
import { readPage } from '../store/paging.ts'
import type { Migration } from './migrations.ts'
import type { Progress } from './progress.ts'
import { PROGRESS, PROGRESS_ID } from './progress.ts'

const RECORDS_IN_ONE_PASS = 128
const WAIT_POLL_MS = 100

/** Runs the migrations as a sweep. Replicas share its progress, so any of them carries on where another stopped. */
export class Migrator {
  readonly #database: Database
  readonly #migrations: readonly Migration[]
  readonly #log: Logger
  #isDone = false
  #hasWorked = false

  constructor(database: Database, migrations: readonly Migration[], log: Logger) {
    this.#database = database
    this.#migrations = migrations
    this.#log = log
  }

  /** Whether every record is known to be in the present format, and so in every index. */
  async isDone(): Promise<boolean> {
    this.#isDone ||= !(await this.#unfinished())
    return this.#isDone
  }

  async untilDone(signal?: AbortSignal): Promise<void> {
    while (!(await this.isDone())) await sleep(WAIT_POLL_MS, undefined, { signal })
  }

  async sweep(): Promise<boolean> {
    const progress = this.#isDone ? undefined : await this.#unfinished()
    if (!progress) {
      if (this.#hasWorked) this.#log.info({ format: FORMAT_VERSION }, 'the migration is done')
      this.#hasWorked = false
      this.#isDone = true
      return false
    }
    if (!this.#hasWorked) this.#log.info({ from: progress.format, to: FORMAT_VERSION }, 'migrating in the background')
    this.#hasWorked = true
    const next = await this.#advance(progress)
    await this.#database.transactEvenWhenFull(PROGRESS_ID, (transaction) => {
      if (isDeepStrictEqual(transaction.guess(PROGRESS, PROGRESS_ID), progress))
        transaction.put(PROGRESS, PROGRESS_ID, next)
    })
    return true
  }

  async #unfinished(): Promise<Progress | undefined> {
    const progress = await this.#database.get(PROGRESS, PROGRESS_ID)
    return progress && progress.format < FORMAT_VERSION ? progress : undefined
  }

  async #advance({ format, step: number, after }: Progress): Promise<Progress> {
    const step = this.#migrations.find(({ toFormat }) => toFormat === format + 1)?.steps[number]
    if (!step) return { format: format + 1, step: 0 }
    const { found, next } = await readPage(this.#database, step.kind, {
      indexes: step.indexes,
      after,
      limit: RECORDS_IN_ONE_PASS,
    })
    const ids = found.map(({ member }) => idOf(member))
    await Promise.all(
      ids.map((id) => this.#database.transactEvenWhenFull(id, (transaction) => step.upgrade(transaction, id))),
    )
    return next === null ? { format, step: number + 1 } : { format, step: number, after: next }
  }
}
