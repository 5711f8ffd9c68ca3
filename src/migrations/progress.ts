import type { Database } from '../store/database.ts'
import { globalId } from '../store/ids.ts'
import { jsonKind } from '../store/kind.ts'

/** How far the store's records have come. Without this record, they are all in the present format. */
export interface Progress {
  /** The format that all of them have reached. */
  readonly format: number
  /** Within the next migration: the step, and the last member that it has dealt with. */
  readonly step: number
  readonly after?: string
}

export const PROGRESS = jsonKind<Progress>('m', 'migration')
export const PROGRESS_ID = globalId(PROGRESS, 'progress')

/** Says that the store has taken in records of this format. */
export function beginMigration(database: Database, format: number): Promise<void> {
  return database.transactEvenWhenFull(PROGRESS_ID, (transaction) => {
    if (!transaction.guess(PROGRESS, PROGRESS_ID)) transaction.put(PROGRESS, PROGRESS_ID, { format, step: 0 })
  })
}
