import { messageOf } from '../../support/errors.ts'
import type { ChangeGroup, Index, Offset, Range, StoredRecord, Usage } from '../contract.ts'
import { lengthOf, MAX_READ_BYTES } from '../contract.ts'
import { ChangeLog } from './change-log.ts'
import { type Connection, isDamage } from './connection.ts'
import { lockDirectory, openDatabaseIn, openDatabaseInMemory } from './directory.ts'
import { IndexTables } from './indexes.ts'
import type { PackedCommit, PackedOutcome, ThreadOptions } from './messages.ts'
import { RecordTables } from './records.ts'
import { updateSchema } from './schema.ts'
import type { Space } from './space.ts'
import { DiskSpace, memorySpace } from './space.ts'
import { WriteAheadLog } from './write-ahead-log.ts'

/** The store as SQLite's thread has it. The main thread calls these methods by name. */
export class Engine {
  readonly #held = new DisposableStack()
  readonly #sql: Connection
  readonly #records: RecordTables
  readonly #indexes: IndexTables
  readonly #changes: ChangeLog
  readonly #space: Space
  readonly #log: WriteAheadLog | undefined

  constructor({ place, kinds, indexUses }: ThreadOptions) {
    const { directory } = place
    if (directory !== undefined) this.#held.use(lockDirectory(directory))
    const sql = directory === undefined ? openDatabaseInMemory() : openDatabaseIn(directory)
    this.#log = directory === undefined ? undefined : this.#held.use(new WriteAheadLog(sql, directory))
    this.#sql = this.#held.use(sql)
    this.#records = new RecordTables(sql)
    this.#indexes = new IndexTables(sql, indexUses)
    this.#changes = new ChangeLog(sql)
    this.#space =
      directory === undefined
        ? memorySpace(sql, place.budgetBytes)
        : new DiskSpace(sql, this.#log as WriteAheadLog, directory)
    // On a full disk, the reserve has to go first.
    this.#reviewSpace()
    updateSchema(sql, kinds)
  }

  firstFormat(): number {
    return this.#sql.number("SELECT value FROM meta WHERE name = 'first format'")
  }

  /** One transaction for the group. If that fails, each commit gets its own, so that a large one stops no other. */
  commit(commits: readonly PackedCommit[], now: number): PackedOutcome[] {
    const rollBackIndexes = this.#indexes.begin()
    try {
      return this.#sql.transact(() => this.#apply(commits, now))
    } catch (error) {
      rollBackIndexes()
      if (isDamage(error)) throw error
      if (this.#space.makeRoom()) return this.commit(commits, now)
      return commits.length === 1 ? [messageOf(error)] : commits.flatMap((commit) => this.commit([commit], now))
    } finally {
      this.#reviewSpace()
    }
  }

  read(ids: readonly string[], maxBytes: number): (StoredRecord | undefined)[] {
    const records: (StoredRecord | undefined)[] = []
    let left = maxBytes
    for (const id of ids) {
      const record = this.#records.read(id)
      records.push(record)
      left -= record ? lengthOf(record) : 0
      if (left <= 0) break
    }
    return records
  }

  ids(from: string | undefined): { ids: string[]; next: string | null } {
    return this.#records.ids(from)
  }

  scan(ranges: readonly Range[]): string[][] {
    return ranges.map((range) => this.#indexes.scan(range))
  }

  sizes(indexes: readonly Index[]): number[] {
    return indexes.map((index) => this.#indexes.size(index))
  }

  tallies(group: string, names?: readonly string[]): Map<string, number> {
    return this.#indexes.tallies(group, names)
  }

  lastChange(): Offset {
    return this.#changes.last()
  }

  changesAfter(offset: Offset, maxGroups: number): ChangeGroup[] {
    return this.#changes.after(offset, maxGroups)
  }

  forgetChanges(before: Offset): void {
    this.#changes.forget(before)
  }

  usage(): Usage {
    this.#reviewSpace()
    return this.#space.usage()
  }

  purge(): void {
    this.#log?.empty()
  }

  close(): void {
    using _held = this.#held
    this.purge()
  }

  /** What has committed is durable, whatever becomes of this. */
  #reviewSpace(): void {
    try {
      this.#space.review()
    } catch {
      // The next write meets the same fault, and reports it.
    }
  }

  #apply(commits: readonly PackedCommit[], now: number): PackedOutcome[] {
    const changes: string[] = []
    let admittedBytes = 0
    let bytesToTell = MAX_READ_BYTES
    const outcomes = commits.map((commit): PackedOutcome => {
      const [need, version, writes, addedEntries, removedEntries, addedTallies, removedTallies, announced] = commit
      const found = writes.map(([id]) => this.#records.find(id))
      const differing = writes.filter(([, seenVersion], n) => (found[n]?.[1] ?? 0) !== seenVersion).map(([id]) => id)
      if (differing.length > 0) {
        const records = bytesToTell > 0 ? this.read(differing, bytesToTell) : []
        for (const record of records) bytesToTell -= record ? lengthOf(record) : 0
        return records.map((record, n) => [differing[n] as string, record])
      }
      let bytes = 0
      for (const [, , , , parts] of writes) for (const [, text] of parts) bytes += Buffer.byteLength(text)
      const refusal = this.#space.refusalOf(need, bytes, admittedBytes)
      if (refusal) return refusal
      admittedBytes += bytes
      // A commit of nothing asks whether the store can be written, which only a write can tell.
      if (writes.length === 0) this.#sql.run("INSERT OR REPLACE INTO meta VALUES ('last probed', ?)", now)
      for (const [n, write] of writes.entries()) this.#records.write(write, found[n]?.[0], version)
      this.#indexes.change(removedEntries, removedTallies, -1)
      this.#indexes.change(addedEntries, addedTallies, 1)
      changes.push(...announced)
      return null
    })
    this.#indexes.save()
    this.#changes.append(changes, now)
    return outcomes
  }
}
