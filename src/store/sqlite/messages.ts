// What passes between the main thread and SQLite's. Lists of plain values cost far less to copy than objects do.

import type { Commit, IndexRows, IndexUse, StoredRecord } from '../contract.ts'
import { changedParts } from '../contract.ts'
import type { KindName } from './schema.ts'

/** In a directory, or in memory. */
export type Location = { readonly directory: string } | { readonly directory?: undefined; readonly budgetBytes: number }

export interface ThreadOptions {
  readonly place: Location
  readonly kinds: readonly KindName[]
  readonly indexUses: Readonly<Record<string, IndexUse>>
}

/** Rows, laid end to end. */
export type Flat = string[]

export type PackedWrite = [
  id: string,
  /** 0 if the writer saw no record. */
  seenVersion: number,
  /** Null deletes the record, and undefined only checks it. */
  head: string | null | undefined,
  partCount: number,
  changedParts: [number: number, text: string][],
  /** How many parts are not empty. */
  partRows: number,
]

export type PackedCommit = [
  need: Need,
  version: number,
  writes: PackedWrite[],
  /** Name, value and member. */
  addedEntries: Flat,
  removedEntries: Flat,
  /** Group and name. */
  addedTallies: Flat,
  removedTallies: Flat,
  changes: readonly string[],
]

/** How full the store may be for a commit to go in. */
export const NEEDS = { room: 0, overdraft: 1, nothing: 2 } as const
export type Need = (typeof NEEDS)[keyof typeof NEEDS]

/** How far an overdraft may take a budget. Ending a call about doubles it, and a full budget may hold only open ones. */
export const OVERDRAWN_BUDGET = 2

/** Null once it is durable, the records that differ, or why it was not taken. */
export type PackedOutcome = null | [id: string, record: StoredRecord | undefined][] | string

export type ThreadRequest = [number: number, method: string, args: unknown[]]
export type ThreadFailure = { readonly kind: 'setup' | 'store' | 'fault'; readonly message: string }
export type ThreadReply = [number: number, result: unknown, failure?: ThreadFailure]

function addRows({ entries, tallies }: IndexRows, toEntries: Flat, toTallies: Flat): void {
  for (const { name, value, member } of entries) toEntries.push(name, value, member)
  for (const { group, name } of tallies) toTallies.push(group, name)
}

function needOf({ evenWhenFull, continuesWork, writes }: Commit): Need {
  if (evenWhenFull) return NEEDS.nothing
  if (!continuesWork) return NEEDS.room
  // A duplicate only checks its call.
  return writes.some(({ content }) => content) ? NEEDS.overdraft : NEEDS.nothing
}

export function packCommit(commit: Commit): PackedCommit {
  const [addedEntries, removedEntries, addedTallies, removedTallies]: [Flat, Flat, Flat, Flat] = [[], [], [], []]
  const writes = commit.writes.map((write): PackedWrite => {
    const { id, seen, content, added, removed } = write
    addRows(added, addedEntries, addedTallies)
    addRows(removed, removedEntries, removedTallies)
    return [
      id,
      seen?.version ?? 0,
      content ? content.head : content,
      content?.parts.length ?? 0,
      content === undefined ? [] : changedParts(write),
      content?.parts.filter(Boolean).length ?? 0,
    ]
  })
  return [
    needOf(commit),
    commit.version,
    writes,
    addedEntries,
    removedEntries,
    addedTallies,
    removedTallies,
    commit.changes,
  ]
}
