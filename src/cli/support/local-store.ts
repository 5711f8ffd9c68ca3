import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { pino } from 'pino'
import type { Settings } from '../../config/settings.ts'
import { IN_MEMORY } from '../../config/settings.ts'
import { KINDS } from '../../kinds.ts'
import { hasJournal } from '../../migrations/journal/import.ts'
import { prepareStore } from '../../migrations/prepare.ts'
import { unavailable } from '../../store/contract.ts'
import { createStore } from '../../store/create-store.ts'
import { Database } from '../../store/database.ts'
import { DATABASE_FILE } from '../../store/sqlite/directory.ts'
import { SECOND } from '../../support/units.ts'
import { Failure } from './failure.ts'
import { note } from './terminal.ts'

const OPEN_WITHIN_MS = 10 * SECOND

/** Whether opening the store would make a new database. */
export function hasNoFiles({ REDIS_URL, DATA_DIR }: Settings): boolean {
  return !REDIS_URL && DATA_DIR !== IN_MEMORY && !existsSync(join(DATA_DIR, DATABASE_FILE)) && !hasJournal(DATA_DIR)
}

/**
 * The store that the local settings name, for a command that runs while no service does.
 * `check` may refuse it before anything is changed, even if it has an older format.
 */
export async function openLocalStore(
  settings: Settings,
  check: (database: Database) => Promise<void>,
): Promise<Database & AsyncDisposable> {
  if (!settings.REDIS_URL && settings.DATA_DIR === IN_MEMORY)
    throw new Failure('usage', 'DATA_DIR=:memory: lasts only as long as its service')
  const log = pino(
    { level: 'info' },
    { write: (line) => note([JSON.parse(line).msg, JSON.parse(line).reason].filter(Boolean).join(': ')) },
  )
  const store = await createStore(settings, KINDS, { log, timeGroup: () => {} })
  const database = Object.assign(new Database(store), { [Symbol.asyncDispose]: () => store.close() })
  // A service would wait for Redis for ever.
  const late = Promise.withResolvers<never>()
  using patience = setTimeout(
    () => late.reject(unavailable(store.whyNotOpen?.() ?? 'Redis does not answer')),
    OPEN_WITHIN_MS,
  )
  try {
    const opening = database.open(async (early, firstFormat) => {
      clearTimeout(patience)
      await check(early)
      await prepareStore(settings, early, firstFormat, { kinds: KINDS, log, signal: new AbortController().signal })
    })
    await Promise.race([opening, late.promise])
  } catch (error) {
    await store.close()
    throw error
  }
  return database
}
