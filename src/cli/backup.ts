import { createReadStream, createWriteStream, existsSync } from 'node:fs'
import { open, rename, rm } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { BackupHeader } from '../backup/file.ts'
import { BadBackup, writeBackup } from '../backup/file.ts'
import { checkBackup, refuseUnfinishedRestore } from '../backup/restore.ts'
import type { Settings } from '../config/settings.ts'
import { IN_MEMORY } from '../config/settings.ts'
import { eachRecord } from '../store/bulk.ts'
import { ApiError, messageOf } from '../support/errors.ts'
import { HOUR } from '../support/units.ts'
import { Client } from './support/client.ts'
import { Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import type { ClientOptions } from './support/options.ts'
import { withProgress } from './support/progress.ts'
import { print, printJson } from './support/terminal.ts'

/** FILE is replaced only by one that is whole, checked and on the disk. */
async function save(chunks: AsyncIterable<Buffer>, file: string): Promise<BackupHeader> {
  const unfinished = `${file}.${process.pid}.unfinished`
  try {
    await pipeline(
      withProgress(chunks, 'Backing up'),
      createWriteStream(unfinished, { flags: 'wx', mode: 0o600, flush: true }),
    )
    const header = await checkBackup(withProgress(createReadStream(unfinished), 'Checking'))
    await rename(unfinished, file)
    await using directory = await open(dirname(file))
    await directory.sync()
    return header
  } catch (error) {
    await rm(unfinished, { force: true })
    if (
      error instanceof BadBackup ||
      error instanceof ApiError ||
      (error as NodeJS.ErrnoException).code === 'ECONNRESET'
    )
      throw new Failure('unavailable', `The backup was cut off (${messageOf(error)}), and ${file} is unchanged.`)
    throw new Failure('failed', `${file} cannot be written: ${messageOf(error)}`)
  }
}

async function fromLocalStore(settings: Settings, file: string): Promise<BackupHeader> {
  if (!settings.REDIS_URL && settings.DATA_DIR !== IN_MEMORY && !existsSync(settings.DATA_DIR))
    throw new Failure('failed', `DATA_DIR ${resolve(settings.DATA_DIR)} does not exist`)
  const { openLocalStore } = await import('./support/local-store.ts')
  const { migrateWhole } = await import('../migrations/migrate-whole.ts')
  await using database = await openLocalStore(settings)
  await refuseUnfinishedRestore(database)
  await migrateWhole(database)
  return await save(writeBackup(eachRecord(database)), file)
}

export async function backup(file: string, { url, json, local }: ClientOptions & { local?: boolean }): Promise<void> {
  const settings = localSettings()
  if (local && url) throw new Failure('usage', '--local reads the store itself, so it takes no --url')
  const { takenAt } = local
    ? await fromLocalStore(settings, file)
    : await save(
        await new Client(settings, url).download('v1/backup', 'application/x-ndjson', {
          needsWriteToken: true,
          patienceMs: HOUR,
        }),
        file,
      )
  if (json) printJson(JSON.stringify({ file, takenAt }))
  else print(`${file} has all that the store held at ${takenAt}.`)
}
