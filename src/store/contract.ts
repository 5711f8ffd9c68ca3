// What a store must do. It keeps records, ordered indexes, tallies and a log of changes, and knows nothing of calls.

import type { Logger } from 'pino'
import { ApiError } from '../support/errors.ts'
import { MIB } from '../support/units.ts'

/** Raise it, with a step in migrations/, whenever what a release stored changes shape. */
export const FORMAT_VERSION = 2

/** Leaves time to answer 503 within 3 s. */
export const COMMIT_DEADLINE_MS = 2500

/** A read ends with the record that takes it past this size, and so does a group's news of what differed. */
export const MAX_READ_BYTES = 4 * MIB

/** Well-formed text without NUL, as all JSON is. */
export interface Content {
  /** Small, and rewritten by every change. */
  readonly head: string
  /** Large, and each rewritten only when it changes. */
  readonly parts: readonly string[]
}

export interface StoredRecord extends Content {
  /** Never repeats for an id, even after a deletion. */
  readonly version: number
}

/** One sorted set, such as the calls of one conversation. Both names are printable ASCII. */
export interface Index {
  readonly name: string
  readonly value: string
}

/**
 * How the indexes of one name are used, which a store may exploit. Only `counted` ones can be asked for their size.
 * A `lookup` has many values, is written far more often than it is read, and gets its members about in order.
 */
export type IndexUse = 'counted' | 'lookup'

export interface Entry extends Index {
  /** A position followed by the record's id. */
  readonly member: string
}

/** A record counts once towards each of its tallies, for as long as it has them. */
export interface Tally {
  readonly group: string
  readonly name: string
}

/** What a record adds to the indexes and the tallies. */
export interface IndexRows {
  readonly entries: readonly Entry[]
  readonly tallies: readonly Tally[]
}

export interface Write {
  readonly id: string
  /** What the writer saw. The commit fails unless it is still there. */
  readonly seen: StoredRecord | undefined
  /** Null deletes the record, and undefined only checks it. */
  readonly content: Content | null | undefined
  readonly added: IndexRows
  readonly removed: IndexRows
}

export interface Commit {
  readonly writes: readonly Write[]
  /** Of every record that it writes. */
  readonly version: number
  /** Words, for the log of changes. */
  readonly changes: readonly string[]
  /** For work that frees space or winds up, without which a full store would stay full. */
  readonly evenWhenFull: boolean
  /** Whether it only carries on with what the store holds already, which a nearly full one should allow. */
  readonly continuesWork?: boolean
}

/** Records by id. Undefined stands for one that does not exist. */
export type Records = ReadonlyMap<string, StoredRecord | undefined>

export interface Range extends Index {
  readonly descending?: boolean
  /** Both bounds are exclusive, and follow the direction of the scan. */
  readonly after?: string
  readonly until?: string
  readonly limit: number
}

/** A place in a partition's log: changes are numbered from 1, and their times never fall. */
export interface Offset {
  readonly time: number
  readonly count: number
}

/** Changes that committed together. The offset is that of the last. */
export interface ChangeGroup extends Offset {
  readonly changes: readonly string[]
}

/** The part of a store within which a commit is atomic. Only a Redis Cluster has more than one. */
export interface Partition {
  /** Stops early, though never before the first, once it has read about `maxBytes`. */
  read(ids: readonly string[], maxBytes: number): Promise<(StoredRecord | undefined)[]>
  /**
   * Resolves to nothing once the commit, and all that it saw, is durable.
   * If some records differ from what the writer saw, it writes nothing, and resolves to those, or to as many as fit.
   */
  commit(commit: Commit): Promise<Records | undefined>
  /** A page of all ids, in no order. One that exists throughout comes at least once. `next` is null at the end. */
  ids(from: string | undefined): Promise<{ ids: string[]; next: string | null }>
  /** The members of each range, all as of one moment. */
  scan(ranges: readonly Range[]): Promise<string[][]>
  sizes(indexes: readonly Index[]): Promise<number[]>
  /** The tallies of a group that are not zero: those named, or all. */
  tallies(group: string, names?: readonly string[]): Promise<Map<string, number>>
  /** The last change that is durable. */
  lastChange(): Promise<Offset>
  changesAfter(mark: Offset, maxGroups: number): Promise<ChangeGroup[]>
  forgetChanges(before: Offset): Promise<void>
}

export interface Usage {
  readonly usedBytes: number
  /** Infinity when there is no limit. */
  readonly limitBytes: number
}

/** What every store is given. */
export interface StoreContext {
  readonly log: Logger
  /** Told how long each group of commits took, from its first commit to its being durable. */
  readonly timeGroup: (milliseconds: number) => void
}

export interface OpenStore {
  readonly partitions: readonly Partition[]
  /** The format in which the store was first written. Its records may still be in that. */
  readonly firstFormat: number
}

export interface Store {
  /**
   * Resolves once it can be used, which may take long. It rejects only for what an operator must mend.
   * It shuts out no older release: the first commit to each partition does.
   */
  open(): Promise<OpenStore>
  /** What keeps `open` waiting, if that is known. */
  whyNotOpen?(): string | undefined
  usage(): Usage
  /** Resolves once nothing is left, in the store's own files, of what has been deleted or overwritten. */
  purge(): Promise<void>
  close(): Promise<void>
}

export const NO_ROWS: IndexRows = { entries: [], tallies: [] }
/** Writes nothing, and is durable once all before it is. */
export const EMPTY_COMMIT: Commit = { writes: [], version: 0, changes: [], evenWhenFull: true }

export function entry({ name, value }: Index, member: string): Entry {
  return { name, value, member }
}

export function lengthOf({ head, parts }: Content): number {
  let length = head.length
  for (const part of parts) length += part.length
  return length
}

/** The parts that a write has to store, with '' for one that it removes. */
export function changedParts({ seen, content }: Write): [number: number, text: string][] {
  const changed: [number, string][] = []
  for (let n = 0; n < Math.max(seen?.parts.length ?? 0, content?.parts.length ?? 0); n++) {
    const part = content?.parts[n] ?? ''
    if (part !== (seen?.parts[n] ?? '')) changed.push([n, part])
  }
  return changed
}

/** By time first: a store that is emptied, or a failover that drops unacknowledged changes, uses numbers again. */
export function isBefore(a: Offset, b: Offset): boolean {
  return a.time < b.time || (a.time === b.time && a.count < b.count)
}

export function unavailable(reason: string): ApiError {
  return new ApiError('store_unavailable', `the store is unavailable: ${reason}`)
}

export function tooSlow(): ApiError {
  return unavailable(`a write took more than ${COMMIT_DEADLINE_MS} ms`)
}
