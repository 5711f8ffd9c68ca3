import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { BadBackup } from '../backup/file.ts'
import type { BackupSource } from '../backup/restore.ts'
import { restore } from '../backup/restore.ts'
import { KINDS } from '../kinds.ts'
import { messageOf } from '../support/errors.ts'
import { Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import { openLocalStore } from './support/local-store.ts'
import { withProgress } from './support/progress.ts'
import { print, printJson } from './support/terminal.ts'

export async function restoreFile(file: string, { json }: { json?: boolean }): Promise<void> {
  const settings = localSettings()
  const found = await stat(file).catch((error: unknown) => {
    throw new Failure('failed', `${file} cannot be read: ${messageOf(error)}`)
  })
  if (!found.isFile()) throw new Failure('failed', `${file} must be a file, as it is read twice`)
  const read: BackupSource['read'] = (purpose) =>
    withProgress(createReadStream(file), purpose === 'checking' ? 'Checking' : 'Restoring', found.size)

  await using database = await openLocalStore(settings)
  const restored = await restore(database, KINDS, { read }).catch((error: unknown) => {
    throw error instanceof BadBackup ? new Failure('failed', `${file} ${error.message}`) : error
  })
  if (json) return printJson(JSON.stringify(restored))
  print(`Restored ${restored.calls} calls, as they were at ${restored.takenAt}.`)
  print('Later events, decisions and erasures are missing: repeat any erasure since then.')
}
