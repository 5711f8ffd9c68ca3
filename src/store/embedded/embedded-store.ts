import type { Logger } from 'pino'
import {
  type ChangeGroup,
  type Commit,
  type Content,
  EMPTY_COMMIT,
  type Footprint,
  type Index,
  lengthOf,
  type Mark,
  type Outcome,
  type Partition,
  type Range,
  type Store,
  type StoredRecord,
  type Usage,
  unavailable,
} from '../contract.js'
import { GroupCommit, type Pace } from '../group-commit.js'
import { Compaction } from './compaction.js'
import { Directory } from './directory.js'
import { Journal } from './journal.js'
import { Memory } from './memory.js'
import { Operations, replayOperations } from './operations.js'

export interface EmbeddedOptions {
  readonly directory: string
  readonly budgetBytes: number
  readonly footprintOf: (id: string, content: Content) => Footprint
  readonly log: Logger
}

/** One at a time, so that a crash can tear only the journal's last frame. */
const PACE: Pace = { eagerItems: 32, groupsInFlight: 1 }
const CROWDED_SHARE = 0.95
/** Records that exist may grow past the budget, since open work has to end before it can go. */
const OVERDRAFT_SHARE = 1.1

/** One partition in memory, and a journal that has each commit before it is acknowledged. */
export class EmbeddedStore implements Store, Partition {
  readonly #directory: Directory
  readonly #memory: Memory
  readonly #journal: Journal
  readonly #compaction: Compaction
  readonly #groups = new GroupCommit<Commit>(PACE, (commits) => this.#write(commits))
  #isClosed = false

  constructor(private readonly options: EmbeddedOptions) {
    this.#directory = new Directory(options.directory)
    this.#memory = new Memory(options.budgetBytes)
    this.#journal = new Journal(this.#directory, options.log)
    this.#compaction = new Compaction(this.#journal, this.#memory, () => this.#groups.add(EMPTY_COMMIT, 0), options.log)
  }

  async open(): Promise<Partition[]> {
    await this.#journal.open((payload) => {
      if (this.#isClosed) throw unavailable('it is closed')
      replayOperations(payload, this.#memory)
    })
    await this.#memory.buildIndexes(this.options.footprintOf)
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
    return this.#memory.bytes >= this.options.budgetBytes * CROWDED_SHARE
  }

  usage(): Usage {
    return { usedBytes: this.#memory.bytes, limitBytes: this.options.budgetBytes }
  }

  guess(id: string): StoredRecord | undefined {
    return this.#memory.guess(id)
  }

  async read(ids: readonly string[]): Promise<(StoredRecord | undefined)[]> {
    return ids.map((id) => this.guess(id))
  }

  commit(commit: Commit): Outcome {
    this.#admit(commit)
    const stale = commit.steps.filter(({ id, seen }) => this.guess(id)?.version !== seen?.version)
    if (stale.length > 0) return { current: new Map(stale.map(({ id }) => [id, this.guess(id)])) }
    let length = 0
    for (const { id, seen, content, gained, lost } of commit.steps) {
      if (content === undefined) continue
      this.#memory.replace(id, seen, content)
      this.#memory.indexes.remove(lost)
      this.#memory.indexes.add(gained)
      if (content) length += lengthOf(content)
    }
    return { durable: this.#groups.add(commit, length) }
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

  async lastChange(): Promise<Mark> {
    return this.#memory.changes.last
  }

  async changesAfter(mark: Mark, maxGroups: number): Promise<ChangeGroup[]> {
    return this.#memory.changes.after(mark, maxGroups)
  }

  async forgetChanges(before: number): Promise<void> {
    this.#memory.changes.forget(before)
  }

  #admit({ evenWhenFull, continuesWork }: Commit): void {
    if (this.#isClosed) throw unavailable('it is closed')
    if (this.#journal.failure) throw unavailable(`the journal cannot be written (${this.#journal.failure})`)
    if (this.#groups.isStalled) throw unavailable('the disk does not answer')
    const share = this.#memory.bytes / this.options.budgetBytes
    if (share < 1 || evenWhenFull) return
    if (!continuesWork || share >= OVERDRAFT_SHARE) throw unavailable('open work has filled MEMORY_BUDGET')
  }

  async #write(commits: readonly Commit[]): Promise<void> {
    const operations = new Operations()
    const changes: string[] = []
    for (const commit of commits) {
      for (const { id, seen, content } of commit.steps) {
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
