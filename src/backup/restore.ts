import { STATE_INDEXES } from '../calls/states.ts'
import { beginMigration } from '../migrations/progress.ts'
import type { IdAndContent } from '../store/bulk.ts'
import { deleteAll, inLoads } from '../store/bulk.ts'
import type { Database } from '../store/database.ts'
import { globalId } from '../store/ids.ts'
import type { Kind } from '../store/kind.ts'
import { jsonKind, kindOf } from '../store/kind.ts'
import { SetupError } from '../support/errors.ts'
import { QUARANTINE_INDEX } from '../webhooks/quarantine/records.ts'
import type { BackupHeader } from './file.ts'
import { readBackup } from './file.ts'
import { lockFor, restoreRecord } from './restore-record.ts'

export interface Restored {
  readonly takenAt: string
  readonly calls: number
}

/** Present from a restore's first write to its last. */
export const UNFINISHED_RESTORE = jsonKind<true>('r', 'unfinished_restore')
const UNFINISHED_ID = globalId(UNFINISHED_RESTORE, 'restore')

export async function refuseUnfinishedRestore(database: Database): Promise<void> {
  if (await database.get(UNFINISHED_RESTORE, UNFINISHED_ID))
    throw new SetupError('a restore into this store did not finish: run toolhook restore again')
}

export function notEmpty(held: string): SetupError {
  return new SetupError(`this store holds ${held}. A restore needs an empty one, and has changed nothing`)
}

export async function refuseUnlessEmpty(database: Database): Promise<void> {
  if (await database.get(UNFINISHED_RESTORE, UNFINISHED_ID)) return
  const held = await database.sizes([...STATE_INDEXES, QUARANTINE_INDEX])
  if (held.some((size) => size > 0)) throw notEmpty('calls or quarantined deliveries')
}

/** Throws unless the backup is whole. For a restore, its records must also be of these `kinds`. */
export async function checkBackup(
  chunks: AsyncIterable<Buffer>,
  kinds?: readonly Kind<unknown>[],
): Promise<BackupHeader> {
  const headers: BackupHeader[] = []
  for await (const [id] of readBackup(chunks, (header) => headers.push(header))) if (kinds) kindOf(kinds, id)
  return headers[0] as BackupHeader
}

/** Records with one lock commit together. In turns, the last of them would pass its deadline on a slow disk. */
async function load(database: Database, kinds: readonly Kind<unknown>[], records: IdAndContent[]): Promise<void> {
  const byLock = Map.groupBy(records, ([id]) => lockFor(kindOf(kinds, id), id))
  await Promise.all(
    Array.from(byLock, ([lock, together]) =>
      database.transact(lock, (transaction) => {
        for (const [id, content] of together) {
          const kind = kindOf(kinds, id)
          restoreRecord(transaction, kind, id, kind.decode(id, content))
        }
      }),
    ),
  )
}

/** Replaces what the store holds with a backup that has been checked. No service may be using the store. */
export async function restore(
  database: Database,
  kinds: readonly Kind<unknown>[],
  { toolhookBackup: format, takenAt }: BackupHeader,
  chunks: AsyncIterable<Buffer>,
): Promise<Restored> {
  await database.transactEvenWhenFull(UNFINISHED_ID, (transaction) =>
    transaction.put(UNFINISHED_RESTORE, UNFINISHED_ID, true),
  )
  await deleteAll(database, kinds, UNFINISHED_ID)
  for await (const records of inLoads(readBackup(chunks, () => {}))) await load(database, kinds, records)
  await beginMigration(database, format)
  await database.transactEvenWhenFull(UNFINISHED_ID, (transaction) =>
    transaction.delete(UNFINISHED_RESTORE, UNFINISHED_ID),
  )
  return { takenAt, calls: (await database.sizes(STATE_INDEXES)).reduce((sum, size) => sum + size) }
}
