import { pino } from 'pino'
import { Calls } from '../calls/calls.ts'
import type { Database } from '../store/database.ts'
import { migrations } from './migrations.ts'
import { Migrator } from './migrator.ts'

/** For a command, which has no worker to do it in the background. */
export async function migrateWhole(database: Database): Promise<void> {
  const calls = new Calls(database)
  const migrator = new Migrator(database, migrations(calls), pino({ enabled: false }))
  while (await migrator.sweep());
}
