import { STATE_INDEXES } from '../calls/states.ts'
import { beginMigration } from '../migrations/progress.ts'
import { deleteAll, inLoads } from '../store/bulk.ts'
import type { Database } from '../store/database.ts'
import { globalId } from '../store/ids.ts'
import type { Kind } from '../store/kind.ts'
import { jsonKind, kindOf } from '../store/kind.ts'
import { SetupError } from '../support/errors.ts'
import { QUARANTINE_INDEX } from '../webhooks/quarantine/quarantine.ts'
import type { BackupHeader } from './file.ts'
import { readBackup } from './file.ts'
import { lockFor, restoreRecord } from './restore-record.ts'

export interface BackupSource {
  /** The file's bytes from the start. It is read twice: to check it, and then to load it. */
  read(purpose: 'checking' | 'restoring'): AsyncIterable<Buffer>
}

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

async function refuseUnlessEmpty(database: Database): Promise<void> {
  if (await database.get(UNFINISHED_RESTORE, UNFINISHED_ID)) return
  const held = await database.sizes([...STATE_INDEXES, QUARANTINE_INDEX])
  if (held.some((size) => size > 0))
    throw new SetupError(
      'this store holds calls or quarantined deliveries. A restore needs an empty one, and has changed nothing',
    )
}

export async function checkBackup(chunks: AsyncIterable<Buffer>): Promise<BackupHeader> {
  const headers: BackupHeader[] = []
  for await (const _record of readBackup(chunks, (header) => headers.push(header)));
  return headers[0] as BackupHeader
}

/** Fills an empty store. No service may be using it. */
export async function restore(
  database: Database,
  kinds: readonly Kind<unknown>[],
  source: BackupSource,
): Promise<Restored> {
  await refuseUnlessEmpty(database)
  const { toolhookBackup: format, takenAt } = await checkBackup(source.read('checking'))
  await database.transact(UNFINISHED_ID, (transaction) => transaction.put(UNFINISHED_RESTORE, UNFINISHED_ID, true))
  await deleteAll(database, kinds, UNFINISHED_ID)
  for await (const records of inLoads(readBackup(source.read('restoring'), () => {})))
    await Promise.all(
      records.map(([id, content]) => {
        const kind = kindOf(kinds, id)
        return database.transact(lockFor(kind, id), (transaction) =>
          restoreRecord(transaction, kind, id, kind.decode(id, content)),
        )
      }),
    )
  await beginMigration(database, format)
  await database.transactEvenWhenFull(UNFINISHED_ID, (transaction) =>
    transaction.delete(UNFINISHED_RESTORE, UNFINISHED_ID),
  )
  return { takenAt, calls: (await database.sizes(STATE_INDEXES)).reduce((sum, size) => sum + size) }
}
