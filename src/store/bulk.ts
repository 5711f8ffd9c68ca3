// For work on a whole store: backups, restores and migrations.
import type { Content } from './contract.ts'
import { lengthOf, MAX_READ_BYTES } from './contract.ts'
import type { Database } from './database.ts'
import type { Kind } from './kind.ts'
import { kindOf } from './kind.ts'

export type IdAndContent = readonly [id: string, content: Content]

const RECORDS_IN_ONE_LOAD = 512

/** Every record in the store, a few at a time. One that exists throughout comes at least once. */
export async function* eachRecord(database: Database): AsyncIterable<IdAndContent[]> {
  for (const partition of database.partitions)
    for (let from: string | null | undefined; from !== null; ) {
      const { ids, next } = await partition.ids(from)
      while (ids.length > 0) {
        const records = await partition.read(ids, MAX_READ_BYTES)
        const read = ids.splice(0, records.length)
        yield records.flatMap((record, n): IdAndContent[] => (record ? [[read[n] as string, record]] : []))
      }
      from = next
    }
}

export async function hasRecords(database: Database): Promise<boolean> {
  for await (const records of eachRecord(database)) if (records.length > 0) return true
  return false
}

/** Gathers records into as many as may be written at once. */
export async function* inLoads(
  records: Iterable<IdAndContent> | AsyncIterable<IdAndContent>,
): AsyncIterable<IdAndContent[]> {
  let [load, length]: [IdAndContent[], number] = [[], 0]
  for await (const record of records) {
    length += lengthOf(record[1])
    if (load.push(record) < RECORDS_IN_ONE_LOAD && length < MAX_READ_BYTES) continue
    yield load
    ;[load, length] = [[], 0]
  }
  yield load
}

export async function deleteAll(database: Database, kinds: readonly Kind<unknown>[], exceptId: string): Promise<void> {
  for await (const records of eachRecord(database)) {
    const ids = records.map(([id]) => id).filter((id) => id !== exceptId)
    await Promise.all(
      ids.map((id) => database.transactEvenWhenFull(id, (transaction) => transaction.delete(kindOf(kinds, id), id))),
    )
  }
}
