// Moves a journal of format 1 into the database. A start that is killed on the way begins it again, until the
// database says that it has everything. Only then do the old files go.
import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Logger } from 'pino'
import { deleteAll, hasRecords, inLoads } from '../../store/bulk.ts'
import { FORMAT_VERSION } from '../../store/contract.ts'
import type { Database } from '../../store/database.ts'
import { globalId } from '../../store/ids.ts'
import type { Kind } from '../../store/kind.ts'
import { jsonKind, kindOf } from '../../store/kind.ts'
import { DATABASE_FILE } from '../../store/sqlite/directory.ts'
import { SetupError } from '../../support/errors.ts'
import { MIB } from '../../support/units.ts'
import { beginMigration } from '../progress.ts'
import { journalFiles, journalPath, readJournal } from './files.ts'
import { Staging } from './staging.ts'

interface Import {
  /** Of the journal's files, by name. */
  readonly sizes: Readonly<Record<string, number>>
  readonly isWhole: boolean
}

export const IMPORT = jsonKind<Import>('n', 'journal_import')
const IMPORT_ID = globalId(IMPORT, 'journal')

/** The journal's first log is left with this line alone. Format 1 then refuses to start, instead of starting empty. */
const NOTICE = `toolhook journal, format ${FORMAT_VERSION}\n`
/** The staged records, the database with its indexes, and then its log and its reserve. */
const ROOM_PER_BYTE = 4
const SPARE_MIB = 100
const STAGING_FILE = 'journal.staging'
const FIRST_LOG = { generation: 1, type: 'log' } as const

async function copy(directory: string, database: Database, { kinds, log, signal }: ImportContext): Promise<number> {
  using staging = new Staging(join(directory, STAGING_FILE))
  const tornBytes = await readJournal(directory, (frame) => {
    signal.throwIfAborted()
    staging.play(frame)
  })
  if (tornBytes > 0) log.warn({ bytes: tornBytes }, 'dropped an unfinished write at the end of the journal')
  let count = 0
  for await (const records of inLoads(staging.records())) {
    signal.throwIfAborted()
    const values = records.map(([id, content]) => kindOf(kinds, id).decode(id, content))
    await Promise.all(
      records.map(([id], n) =>
        database.transact(id, (transaction) => transaction.put(kindOf(kinds, id), id, values[n])),
      ),
    )
    const stored = await database.partitionOf(IMPORT_ID).read(
      records.map(([id]) => id),
      Number.POSITIVE_INFINITY,
    )
    for (const [n, [id]] of records.entries())
      if (!stored[n] || !isDeepStrictEqual(kindOf(kinds, id).decode(id, stored[n]), values[n]))
        throw new Error(`the record ${id} did not come back as it was written`)
    count += records.length
  }
  return count
}

function removeFiles(directory: string, names: readonly string[]): void {
  const [unfinished, firstLog] = [join(directory, 'journal.notice'), journalPath(directory, FIRST_LOG)]
  for (const name of ['unfinished-snapshot', 'unfinished-log'])
    rmSync(join(directory, `journal.${name}`), { force: true })
  writeFileSync(unfinished, NOTICE, { mode: 0o600, flush: true })
  renameSync(unfinished, firstLog)
  for (const path of names.map((name) => join(directory, name))) if (path !== firstLog) rmSync(path)
}

function sizesOfJournal(directory: string): Record<string, number> {
  const paths = journalFiles(directory).map((file) => journalPath(directory, file))
  const isNotice = (path: string): boolean =>
    statSync(path).size === NOTICE.length && readFileSync(path, 'utf8') === NOTICE
  return Object.fromEntries(
    paths.filter((path) => !isNotice(path)).map((path) => [basename(path), statSync(path).size]),
  )
}

async function forgetImport(database: Database, kinds: readonly Kind<unknown>[]): Promise<void> {
  await deleteAll(database, kinds, IMPORT_ID)
  await database.transactEvenWhenFull(IMPORT_ID, (transaction) => transaction.delete(IMPORT, IMPORT_ID))
}

export interface ImportContext {
  readonly kinds: readonly Kind<unknown>[]
  readonly log: Pick<Logger, 'info' | 'warn'>
  readonly signal: AbortSignal
}

export function hasJournal(directory: string): boolean {
  return existsSync(directory) && Object.keys(sizesOfJournal(directory)).length > 0
}

function failureOf(error: unknown, sizes: Import['sizes']): unknown {
  if (error instanceof SetupError || !(error instanceof Error && 'code' in error)) return error
  const room = Math.ceil((ROOM_PER_BYTE * Object.values(sizes).reduce((sum, size) => sum + size)) / MIB) + SPARE_MIB
  return new SetupError(
    `the journal could not be moved, and is unchanged: ${error.message}. Moving it takes up to ${room} MiB more in DATA_DIR`,
  )
}

/** The store holds the directory's lock, which keeps format 1 out too. */
export async function importJournal(directory: string, database: Database, context: ImportContext): Promise<void> {
  const { kinds, log } = context
  const state = await database.get(IMPORT, IMPORT_ID)
  if (!hasJournal(directory)) {
    if (state?.isWhole !== false) return
    // The journal was moved aside after an import had begun, and half of it is no use.
    rmSync(join(directory, STAGING_FILE), { force: true })
    return forgetImport(database, kinds)
  }
  const sizes = sizesOfJournal(directory)
  const isAsImported = Object.entries(sizes).every(([name, size]) => state?.sizes[name] === size)
  if (state ? state.isWhole && !isAsImported : await hasRecords(database))
    throw new SetupError(
      `DATA_DIR ${directory} holds both ${DATABASE_FILE} and a journal that is not in it. Move one of them aside`,
    )
  const note = (isWhole: boolean): Promise<void> =>
    database.transactEvenWhenFull(IMPORT_ID, (transaction) => transaction.put(IMPORT, IMPORT_ID, { sizes, isWhole }))
  try {
    if (!state?.isWhole) {
      log.info(`moving the journal into ${DATABASE_FILE}`)
      // The old release may have run again since an import that was cut short.
      if (!isAsImported) await forgetImport(database, kinds)
      await note(false)
      const records = await copy(directory, database, context)
      await beginMigration(database, 1)
      await note(true)
      log.info({ records }, 'moved the journal')
    }
  } catch (error) {
    throw failureOf(error, sizes)
  }
  removeFiles(directory, Object.keys(sizes))
}
