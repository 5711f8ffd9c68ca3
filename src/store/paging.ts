import { type Index, lengthOf, MAX_READ_BYTES, type Range, type StoredRecord } from './contract.ts'
import type { Database } from './database.ts'
import { idOf } from './ids.ts'
import type { Kind } from './kind.ts'

export interface Query extends Omit<Range, keyof Index> {
  /** Read as one: no record may be in two of them. */
  readonly indexes: readonly Index[]
}

export interface Found<Value> {
  readonly member: string
  readonly value: Value
  readonly bytes: number
}

export interface Page<Value> {
  readonly found: readonly Found<Value>[]
  /** The `after` of the next page; null at the end. */
  readonly next: string | null
}

export async function scanMembers(database: Database, { indexes, ...bounds }: Query): Promise<string[]> {
  const ranges = indexes.map(({ name, value }) => ({ name, value, ...bounds }))
  const members = (await Promise.all(database.partitions.map((partition) => partition.scan(ranges)))).flat(2).sort()
  return (bounds.descending ? members.reverse() : members).slice(0, bounds.limit)
}

/** Reads the members' records in order, up to MAX_READ_BYTES. Those that have gone meanwhile are left out. */
export async function readMembers<Value>(
  database: Database,
  kind: Kind<Value>,
  members: readonly string[],
): Promise<Page<Value>> {
  const records = new Map<string, StoredRecord | undefined>()
  await Promise.all(
    database.partitions.map(async (partition) => {
      const ids = members.map(idOf).filter((id) => database.partitionOf(id) === partition)
      if (ids.length === 0) return
      for (const [n, record] of (await database.read(partition, ids, MAX_READ_BYTES)).entries())
        records.set(ids[n] as string, record)
    }),
  )
  const found: Found<Value>[] = []
  let total = 0
  for (const [n, member] of members.entries()) {
    const id = idOf(member)
    if (total >= MAX_READ_BYTES || !records.has(id)) return { found, next: members[n - 1] ?? null }
    const record = records.get(id)
    if (!record) continue
    const bytes = lengthOf(record)
    found.push({ member, value: kind.decode(id, record), bytes })
    total += bytes
  }
  return { found, next: null }
}

export async function readPage<Value>(database: Database, kind: Kind<Value>, query: Query): Promise<Page<Value>> {
  const members = await scanMembers(database, { ...query, limit: query.limit + 1 })
  const { found, next } = await readMembers(database, kind, members.slice(0, query.limit))
  return { found, next: next ?? (members.length > query.limit ? (members[query.limit - 1] as string) : null) }
}

/** Every page of a query, in turn. */
export async function* eachPage<Value>(
  database: Database,
  kind: Kind<Value>,
  query: Query,
): AsyncIterable<Page<Value>> {
  let page = await readPage(database, kind, query)
  yield page
  while (page.next !== null) {
    page = await readPage(database, kind, { ...query, after: page.next })
    yield page
  }
}
