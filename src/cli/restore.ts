import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { BadBackup } from '../backup/file.ts'
import type { Restored } from '../backup/restore.ts'
import { checkBackup, notEmpty, refuseUnlessEmpty, restore } from '../backup/restore.ts'
import { KINDS } from '../kinds.ts'
import { hasJournal } from '../migrations/journal/import.ts'
import { messageOf } from '../support/errors.ts'
import { Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import { openLocalStore } from './support/local-store.ts'
import { withProgress } from './support/progress.ts'
import { print, printJson } from './support/terminal.ts'

function unreadable(file: string, error: unknown): Failure {
  return new Failure('failed', `${file} cannot be read: ${messageOf(error)}`)
}

export async function restoreFile(file: string, { json }: { json?: boolean }): Promise<void> {
  const settings = localSettings()
  const found = await stat(file).catch((error: unknown) => {
    throw unreadable(file, error)
  })
  if (!found.isFile()) throw new Failure('failed', `${file} must be a file, as it is read twice`)
  const read = (doing: string): AsyncIterable<Buffer> => withProgress(createReadStream(file), doing, found.size)
  // Opening the store would move the journal into it.
  if (!settings.REDIS_URL && hasJournal(settings.DATA_DIR)) throw notEmpty('the journal of an older toolhook')

  let restored: Restored
  try {
    const header = await checkBackup(read('Checking'), KINDS)
    await using database = await openLocalStore(settings, refuseUnlessEmpty)
    restored = await restore(database, KINDS, header, read('Restoring'))
  } catch (error) {
    if (error instanceof BadBackup) throw new Failure('failed', `${file} ${error.message}`)
    if (error instanceof Error && 'syscall' in error) throw unreadable(file, error)
    throw error
  }
  if (json) return printJson(JSON.stringify(restored))
  print(`Restored ${restored.calls} calls, as they were at ${restored.takenAt}.`)
  print('Later events, decisions and erasures are missing: repeat any erasure since then.')
}
