import type { Settings } from '../config/settings.ts'
import { IN_MEMORY } from '../config/settings.ts'
import { EMPTY_COMMIT, FORMAT_VERSION } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import type { ImportContext } from './journal/import.ts'
import { importJournal } from './journal/import.ts'
import { beginMigration, PROGRESS, PROGRESS_ID } from './progress.ts'

/** What must be done to a store of an older format before anything else uses it. The rest is `Migrator`'s. */
export async function prepareStore(
  settings: Settings,
  database: Database,
  firstFormat: number,
  context: ImportContext,
): Promise<void> {
  if (firstFormat < FORMAT_VERSION && !(await database.get(PROGRESS, PROGRESS_ID))) {
    // The older release stops writing here, so that it adds no record behind the migration.
    await Promise.all(database.partitions.map((partition) => partition.commit(EMPTY_COMMIT)))
    await beginMigration(database, firstFormat)
  }
  if (!settings.REDIS_URL && settings.DATA_DIR !== IN_MEMORY) await importJournal(settings.DATA_DIR, database, context)
}
