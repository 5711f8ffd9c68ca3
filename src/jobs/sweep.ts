import type { Index } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { positionAt } from '../store/ids.ts'
import type { Kind } from '../store/kind.ts'
import { type Page, readPage } from '../store/paging.ts'

const RECORDS_IN_ONE_PASS = 128

/** The first records of `indexes` whose position is no later than `time`. */
export function readDue<Value>(
  database: Database,
  kind: Kind<Value>,
  indexes: readonly Index[],
  time: number,
  limit = RECORDS_IN_ONE_PASS,
): Promise<Page<Value>> {
  return readPage(database, kind, { indexes, until: positionAt(time + 1), limit })
}

/** Deletes the records whose time in `index` has come, and says whether more are waiting. */
export async function deleteDue<Value extends { readonly id: string }>(
  database: Database,
  kind: Kind<Value>,
  index: Index,
  time: number,
): Promise<boolean> {
  const { found, next } = await readDue(database, kind, [index], time)
  await Promise.all(
    found.map(({ member, value: { id } }) =>
      database.transactEvenWhenFull(id, (transaction) => {
        const current = transaction.guess(kind, id)
        if (current && kind.indexRows(current).entries.some((entry) => entry.member === member))
          transaction.delete(kind, id)
      }),
    ),
  )
  return next !== null
}
