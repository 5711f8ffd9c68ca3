import { parseChange } from '../calls/calls.ts'
import type { ChangeType } from '../lifecycle/vocabulary.ts'
import { isBefore, type Offset, type Partition } from '../store/contract.ts'

/** A place in the deployment's changes: one offset for each partition. */
export type Cursor = readonly Offset[]

/** `cursor` is the place just after it. A reset says that some changes before that place are no longer known. */
export type Change =
  | { readonly type: ChangeType; readonly key: string; readonly cursor: Cursor }
  | { readonly type: 'reset'; readonly key?: undefined; readonly cursor: Cursor }

const GROUPS_IN_ONE_READ = 16

export function formatCursor(cursor: Cursor): string {
  return cursor.map(({ time, count }) => `${time.toString(36)}-${count.toString(36)}`).join('.')
}

export function parseCursor(text: string): Cursor | undefined {
  if (!/^[\da-z]{1,10}-[\da-z]{1,10}(\.[\da-z]{1,10}-[\da-z]{1,10})*$/.test(text)) return undefined
  return text.split('.').map((offset) => {
    const [time = 0, count = 0] = offset.split('-').map((digits) => Number.parseInt(digits, 36))
    return { time, count }
  })
}

async function readSome(partition: Partition, after: Offset, upTo: Offset): Promise<[word: string, offset: Offset][]> {
  const groups = await partition.changesAfter(after, GROUPS_IN_ONE_READ)
  return groups
    .flatMap(({ time, count, changes }) =>
      changes.map((word, n): [string, Offset] => [word, { time, count: count - changes.length + 1 + n }]),
    )
    .filter(([, offset]) => isBefore(after, offset) && !isBefore(upTo, offset))
}

/** The changes after `from`, up to and including `to`, a few at a time. */
export async function* readChanges(
  partitions: readonly Partition[],
  from: Cursor,
  to: Cursor,
): AsyncGenerator<Change[], void> {
  let cursor = from
  const advance = (n: number, offset: Offset): Cursor => {
    cursor = cursor.with(n, offset)
    return cursor
  }
  for (const [n, partition] of partitions.entries()) {
    const end = to[n] as Offset
    for (let at = cursor[n] as Offset; isBefore(at, end); at = cursor[n] as Offset) {
      const found = await readSome(partition, at, end)
      const next = found[0]?.[1].count
      const hasGap = next === undefined || next > at.count + 1 || (next === 1 && at.count > 0)
      if (hasGap) yield [{ type: 'reset', cursor: advance(n, end) }]
      else yield found.map(([word, offset]) => ({ cursor: advance(n, offset), ...parseChange(word) }))
    }
  }
}
