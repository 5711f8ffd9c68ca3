import { pino } from 'pino'
import type { Settings } from '../../config/settings.ts'
import { IN_MEMORY } from '../../config/settings.ts'
import { KINDS } from '../../kinds.ts'
import { prepareStore } from '../../migrations/prepare.ts'
import { createStore } from '../../store/create-store.ts'
import { Database } from '../../store/database.ts'
import { SECOND } from '../../support/units.ts'
import { Failure } from './failure.ts'
import { note } from './terminal.ts'

const OPEN_WITHIN_MS = 10 * SECOND

/** The store that the local settings name, for a command that runs while no service does. */
export async function openLocalStore(settings: Settings): Promise<Database & AsyncDisposable> {
  if (!settings.REDIS_URL && settings.DATA_DIR === IN_MEMORY)
    throw new Failure('usage', 'DATA_DIR=:memory: lasts only as long as its service')
  const log = pino(
    { level: 'info' },
    { write: (line) => note([JSON.parse(line).msg, JSON.parse(line).reason].filter(Boolean).join(': ')) },
  )
  const store = await createStore(settings, KINDS, { log, timeGroup: () => {} })
  const database = Object.assign(new Database(store), { [Symbol.asyncDispose]: () => store.close() })
  // A service would wait for Redis for ever.
  using patience = setTimeout(() => store.close(), OPEN_WITHIN_MS)
  try {
    await database.open((early, firstFormat) => {
      clearTimeout(patience)
      return prepareStore(settings, early, firstFormat, { kinds: KINDS, log, signal: new AbortController().signal })
    })
  } catch (error) {
    await store.close()
    throw error
  }
  return database
}
