import { createReadStream } from 'node:fs'
import { resolve } from 'node:path'
import type { BackupHeader } from '../backup/file.ts'
import { BadBackup, writeBackup } from '../backup/file.ts'
import { checkBackup, refuseUnfinishedRestore } from '../backup/restore.ts'
import type { Settings } from '../config/settings.ts'
import { eachRecord, hasRecords } from '../store/bulk.ts'
import { ApiError } from '../support/errors.ts'
import { HOUR } from '../support/units.ts'
import { Client } from './support/client.ts'
import { Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import type { ClientOptions } from './support/options.ts'
import { withProgress } from './support/progress.ts'
import { replaceablePath, replaceFile, unwritable } from './support/replace-file.ts'
import { print, printJson } from './support/terminal.ts'

async function save(chunks: AsyncIterable<Buffer>, target: string): Promise<BackupHeader> {
  return replaceFile(target, withProgress(chunks, 'Backing up'), (written) =>
    checkBackup(withProgress(createReadStream(written), 'Checking')),
  ).catch((error: NodeJS.ErrnoException) => {
    if (error instanceof BadBackup || error instanceof ApiError || error.code === 'ECONNRESET')
      throw new Failure('unavailable', `The backup was cut off (${error.message}), and ${target} is unchanged.`)
    throw unwritable(target, error.message)
  })
}

/** A wrong DATA_DIR or REDIS_PREFIX must not replace a good backup with an empty one. */
async function fromLocalStore(settings: Settings, target: string): Promise<BackupHeader> {
  const { REDIS_URL, REDIS_PREFIX, DATA_DIR } = settings
  const place = REDIS_URL ? `REDIS_PREFIX ${REDIS_PREFIX}` : `DATA_DIR ${resolve(DATA_DIR)}`
  const isEmpty = new Failure('failed', `${place} holds nothing to back up, and ${target} is unchanged.`)
  const { openLocalStore, hasNoFiles } = await import('./support/local-store.ts')
  const { migrateWhole } = await import('../migrations/migrate-whole.ts')
  if (hasNoFiles(settings)) throw isEmpty
  await using database = await openLocalStore(settings, refuseUnfinishedRestore)
  if (!(await hasRecords(database))) throw isEmpty
  await migrateWhole(database)
  return await save(writeBackup(eachRecord(database)), target)
}

async function fromService(client: Client, target: string): Promise<BackupHeader> {
  // The service is silent until a migration is done.
  const response = await client.download('v1/backup', 'application/x-ndjson', {
    needsWriteToken: true,
    patienceMs: HOUR,
  })
  return save(response, target).finally(() => response.destroy())
}

export async function backup(file: string, { url, json, local }: ClientOptions & { local?: boolean }): Promise<void> {
  const settings = localSettings()
  if (local && url) throw new Failure('usage', '--local reads the store itself, so it takes no --url')
  const target = replaceablePath(file)
  const { takenAt } = await (local ? fromLocalStore(settings, target) : fromService(new Client(settings, url), target))
  if (json) printJson(JSON.stringify({ file, takenAt }))
  else print(`${file} has all that the store held at ${takenAt}.`)
}
