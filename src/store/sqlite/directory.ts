// DATA_DIR and its files. Opening a database that exists writes nothing, so that it works on a full disk.
import {
  chmodSync,
  closeSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs'
import { join } from 'node:path'
import { messageOf, SetupError } from '../../support/errors.ts'
import { FORMAT_VERSION } from '../contract.ts'
import { Connection, isDamage, isLocked, PAGE_BYTES } from './connection.ts'
import { SCHEMA } from './schema.ts'

export const DATABASE_FILE = 'toolhook.db'
export const LOG_FILE = `${DATABASE_FILE}-wal`

const USUAL_NAMES = /^(toolhook\.|journal[.-]|credentials\.env|lock$|lost\+found$)/

/** 128 GiB. write-ahead-log.ts, which makes the checkpoints, relies on it. */
export const MAX_PAGES = 2 ** 25 - 1

// The exclusive mode keeps out a program such as sqlite3, and needs no shared memory.
const PRAGMAS = `
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -48000;
PRAGMA max_page_count = ${MAX_PAGES};
PRAGMA wal_autocheckpoint = 0;`

export const sizeOfFile = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.size

export function damaged(file: string, fault: string): SetupError {
  const wayOut =
    'Move it aside, with its -wal file, and then run toolhook restore or start empty. Without a backup, docs/backups.md says how to save most of it'
  return new SetupError(`${file} is damaged (${fault}). ${wayOut}`)
}

export function unusable(error: unknown): SetupError {
  return error instanceof SetupError ? error : new SetupError(`DATA_DIR cannot be used: ${messageOf(error)}`)
}

function sync(path: string): void {
  const descriptor = openSync(path, 'r')
  fsyncSync(descriptor)
  closeSync(descriptor)
}

/** Closing a directory such as /tmp, or a project's root, would lock out its other users. */
function isOursAlone(directory: string): boolean {
  return (
    statSync(directory).uid === process.getuid?.() && readdirSync(directory).every((name) => USUAL_NAMES.test(name))
  )
}

/**
 * The lock is the kernel's, so it ends with this process, however that ends. Format 1 locked the same file. Closing
 * any other descriptor of the file would release the lock too, so nothing else in this process may open it.
 */
export function lockDirectory(directory: string): Disposable {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 })
    if (isOursAlone(directory)) chmodSync(directory, 0o700)
    const lock = new Connection(join(directory, 'lock'))
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
    return lock
  } catch (error) {
    if (!isLocked(error)) throw unusable(error)
    throw new SetupError(`DATA_DIR ${directory} is in use by another toolhook. Replicas need REDIS_URL`)
  }
}

/** It appears whole or not at all, so that an empty file can only be damage. */
function create(directory: string): void {
  const unfinished = join(directory, 'toolhook.unfinished')
  rmSync(unfinished, { force: true })
  {
    using sql = new Connection(unfinished)
    sql.exec(`PRAGMA journal_mode = MEMORY; BEGIN; ${SCHEMA} COMMIT; PRAGMA journal_mode = WAL`)
  }
  renameSync(unfinished, join(directory, DATABASE_FILE))
  sync(directory)
}

/** SQLite would take an emptied file for a new database, and throw its log away. */
function prepareFiles(directory: string): void {
  const [file, log] = [join(directory, DATABASE_FILE), join(directory, LOG_FILE)]
  const [size, logSize] = [sizeOfFile(file), sizeOfFile(log)]
  if (size === undefined && logSize) throw damaged(file, 'it is missing, but its -wal file is not')
  if (size === undefined) create(directory)
  // A full disk may have taken half a page, but then the log has the whole.
  else if (size < PAGE_BYTES || (size % PAGE_BYTES !== 0 && !logSize)) throw damaged(file, `it ends at byte ${size}`)
  // What a killed process wrote last is served from now on, so it must be on the disk and not just in its cache.
  if (logSize) sync(log)
}

function check(sql: Connection, file: string): void {
  const format = sql.number('PRAGMA user_version')
  if (format === 0) throw damaged(file, 'it is not a database of toolhook')
  if (format > FORMAT_VERSION)
    throw new SetupError(`${file} has format ${format}, and this toolhook reads format ${FORMAT_VERSION}: upgrade it`)
  // Checking every page would make the start as slow as the store is large, so this follows each table's edges.
  for (const [table] of sql.rows<[string]>("SELECT name FROM pragma_table_list WHERE strict AND schema = 'main'"))
    for (const end of ['ASC', 'DESC']) sql.row(`SELECT * FROM "${table}" ORDER BY 1 ${end} LIMIT 1`)
}

/** The caller holds the directory's lock. */
export function openDatabaseIn(directory: string): Connection {
  const file = join(directory, DATABASE_FILE)
  try {
    prepareFiles(directory)
    const sql = new Connection(file)
    sql.exec(PRAGMAS)
    check(sql, file)
    return sql
  } catch (error) {
    if (isLocked(error)) throw new SetupError(`${file} is open in another program, such as sqlite3: close that first`)
    throw isDamage(error) ? damaged(file, messageOf(error)) : unusable(error)
  }
}

export function openDatabaseInMemory(): Connection {
  const sql = new Connection()
  sql.exec(PRAGMAS + SCHEMA)
  return sql
}
