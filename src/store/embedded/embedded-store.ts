import type { Records, StoreContext } from '../contract.ts'
import {
  type ChangeGroup,
  type Commit,
  type Content,
  EMPTY_COMMIT,
  type Index,
  type IndexRows,
  type Offset,
  type Partition,
  type Range,
  type Store,
  type StoredRecord,
  type Usage,
  unavailable,
} from '../contract.ts'
import { GroupCommit } from '../group-commit.ts'
import { Compaction } from './compaction.ts'
import { Directory } from './directory.ts'
import { Journal } from './journal.ts'
import { Memory } from './memory.ts'
import { Operations, replayOperations } from './operations.ts'

export interface EmbeddedOptions extends StoreContext {
  readonly directory: string
  readonly budgetBytes: number
  readonly indexRowsOf: (id: string, content: Content) => IndexRows
}

const CROWDED_SHARE = 0.95
/** Records that exist may grow past the budget, since open work has to end before it can go. */
const OVERDRAFT_SHARE = 1.1

/** One partition in memory, and a journal that has each commit before it is acknowledged. */
export class EmbeddedStore implements Store, Partition {
  readonly #options: EmbeddedOptions
  readonly #directory: Directory
  readonly #memory: Memory
  readonly #journal: Journal
  readonly #compaction: Compaction
  readonly #groups: GroupCommit
  #isClosed = false

  constructor(options: EmbeddedOptions) {
    this.#options = options
    this.#directory = new Directory(options.directory)
    this.#memory = new Memory(options.budgetBytes)
    this.#journal = new Journal(this.#directory, options.log)
    // One at a time, so that a crash can tear only the journal's last frame.
    this.#groups = new GroupCommit({
      eagerCommits: 32,
      groupsInFlight: 1,
      write: (commits) => this.#write(commits).then(() => []),
      timeGroup: options.timeGroup,
    })
    this.#compaction = new Compaction(
      this.#journal,
      this.#memory,
      async () => void (await this.#groups.add(EMPTY_COMMIT)),
      options.log,
    )
  }

  async open(): Promise<Partition[]> {
    await this.#journal.open((payload) => {
      if (this.#isClosed) throw unavailable('it is closed')
      replayOperations(payload, this.#memory)
    })
    await this.#memory.buildIndexes(this.#options.indexRowsOf)
    return [this]
  }

  async close(): Promise<void> {
    this.#isClosed = true
    this.#journal.stopRetrying()
    await this.#compaction.stop()
    await this.#groups.idle()
    await this.#journal.close()
    this.#directory.release()
  }

  isCrowded(): boolean {
    return this.#memory.bytes >= this.#options.budgetBytes * CROWDED_SHARE
  }

  usage(): Usage {
    return { usedBytes: this.#memory.bytes, limitBytes: this.#options.budgetBytes }
  }

  async read(ids: readonly string[]): Promise<(StoredRecord | undefined)[]> {
    return ids.map((id) => this.#memory.guess(id))
  }

  async commit(commit: Commit): Promise<Records | undefined> {
    this.#admit(commit)
    const stale = commit.writes.filter(({ id, seen }) => this.#memory.guess(id)?.version !== seen?.version)
    if (stale.length > 0) return new Map(stale.map(({ id }) => [id, this.#memory.guess(id)]))
    for (const { id, seen, content, added, removed } of commit.writes) {
      if (content === undefined) continue
      this.#memory.replace(id, seen, content, commit.version)
      this.#memory.indexes.remove(removed)
      this.#memory.indexes.add(added)
    }
    return this.#groups.add(commit)
  }

  async scan(ranges: readonly Range[]): Promise<string[][]> {
    return ranges.map((range) => this.#memory.indexes.range(range))
  }

  async sizes(indexes: readonly Index[]): Promise<number[]> {
    return indexes.map((index) => this.#memory.indexes.size(index))
  }

  async tallies(group: string, names?: readonly string[]): Promise<Map<string, number>> {
    const all = this.#memory.indexes.tallies(group)
    return new Map(names?.filter((name) => all.has(name)).map((name) => [name, all.get(name) ?? 0]) ?? all)
  }

  async lastChange(): Promise<Offset> {
    return this.#memory.changes.last
  }

  async changesAfter(offset: Offset, maxGroups: number): Promise<ChangeGroup[]> {
    return this.#memory.changes.after(offset, maxGroups)
  }

  async forgetChanges(before: number): Promise<void> {
    this.#memory.changes.forget(before)
  }

  #admit({ evenWhenFull, continuesWork }: Commit): void {
    if (this.#isClosed) throw unavailable('it is closed')
    if (this.#journal.failure) throw unavailable(`the journal cannot be written (${this.#journal.failure})`)
    if (this.#groups.isStalled) throw unavailable('the disk does not answer')
    const share = this.#memory.bytes / this.#options.budgetBytes
    if (share < 1 || evenWhenFull) return
    if (!continuesWork || share >= OVERDRAFT_SHARE) throw unavailable('open work has filled MEMORY_BUDGET')
  }

  async #write(commits: readonly Commit[]): Promise<void> {
    const operations = new Operations()
    const changes: string[] = []
    for (const commit of commits) {
      for (const { id, seen, content } of commit.writes) {
        if (content) operations.put(id, content, seen)
        else if (content === null) operations.delete(id)
      }
      for (const change of commit.changes) changes.push(change)
    }
    const group = this.#memory.changes.pack(changes, Date.now())
    if (changes.length > 0) operations.changes(group)
    if (operations.length === 0) {
      // A duplicate writes nothing, yet vouches for the writes before it.
      if (this.#journal.failure) throw unavailable('it is closed')
      return
    }
    await this.#journal.append(operations.finish())
    this.#memory.changes.append(group)
    if (this.#compaction.isDue()) await this.#compaction.start()
  }
}
