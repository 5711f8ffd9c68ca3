import { randomInt } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { memoryLimit } from '../config/memory-limit.ts'
import { KeyedMutex } from '../support/keyed-mutex.ts'
import { MIB } from '../support/units.ts'
import { WaryClock } from '../support/wary-clock.ts'
import type { Index, Partition, Store, StoredRecord } from './contract.ts'
import { COMMIT_DEADLINE_MS, EMPTY_COMMIT, lengthOf, tooSlow, unavailable } from './contract.ts'
import { shardNumberOf } from './ids.ts'
import type { Kind } from './kind.ts'
import type { RecordCache } from './transaction.ts'
import { Transaction } from './transaction.ts'

export type Work<Result> = (transaction: Transaction) => Result | Promise<Result>

const CACHE_LENGTH = Math.min(memoryLimit() / 16, 32 * MIB)
const CACHED_RECORD_OVERHEAD_BYTES = 300

/** The store as the rest of toolhook uses it: writes go to their partition, and reads cover them all. */
export class Database {
  readonly store: Store
  /** For deleting and giving up. */
  readonly clock = new WaryClock()
  readonly #mutex = new KeyedMutex()
  readonly #cache: RecordCache = new LRUCache({
    maxSize: Math.floor(CACHE_LENGTH),
    sizeCalculation: (record) => lengthOf(record) + CACHED_RECORD_OVERHEAD_BYTES,
  })
  /** Each process counts from a random start, so that no two writers give a record the same version. */
  #version = randomInt(2 ** 47)
  #partitions: readonly Partition[] | undefined

  constructor(store: Store) {
    this.store = store
  }

  /** `prepare` has the store to itself: until it is done, this database answers that it is not open. */
  async open(prepare?: (database: Database, firstFormat: number) => Promise<void>): Promise<void> {
    const { partitions, firstFormat } = await this.store.open()
    const early = new Database(this.store)
    early.#partitions = partitions
    await prepare?.(early, firstFormat)
    this.#partitions = partitions
  }

  get partitions(): readonly Partition[] {
    if (this.#partitions) return this.#partitions
    const reason = this.store.whyNotOpen?.()
    throw unavailable(reason ? `it is not open yet (${reason})` : 'it is not open yet')
  }

  partitionOf(id: string): Partition {
    const { partitions } = this
    return partitions[shardNumberOf(id) % partitions.length] as Partition
  }

  /** Runs `work` until it commits, and resolves once that is durable. All its records share the shard of `id`. */
  transact<Result>(id: string, work: Work<Result>): Promise<Result> {
    return this.#run(id, work, false)
  }

  /** As `transact`, for work that frees space or winds up. */
  transactEvenWhenFull<Result>(id: string, work: Work<Result>): Promise<Result> {
    return this.#run(id, work, true)
  }

  /** Rejects, with the reason, unless every partition can store something now. */
  async probe(): Promise<void> {
    await Promise.all(this.partitions.map((partition) => partition.commit({ ...EMPTY_COMMIT, evenWhenFull: false })))
  }

  async get<Value>(kind: Kind<Value>, id: string): Promise<Value | undefined> {
    const [record] = await this.read(this.partitionOf(id), [id], 0)
    return record && kind.decode(id, record)
  }

  /** What is read is cached, as a write often follows. */
  async read(partition: Partition, ids: readonly string[], maxBytes: number): Promise<(StoredRecord | undefined)[]> {
    const records = await partition.read(ids, maxBytes)
    for (const [n, record] of records.entries()) this.#cache.set(ids[n] as string, record)
    return records
  }

  async sizes(indexes: readonly Index[]): Promise<number[]> {
    const sizes = await Promise.all(this.partitions.map((partition) => partition.sizes(indexes)))
    return indexes.map((_, n) => sizes.reduce((sum, ofPartition) => sum + (ofPartition[n] ?? 0), 0))
  }

  async tallies(group: string, names?: readonly string[]): Promise<Map<string, number>> {
    const sums = new Map<string, number>()
    for (const tallies of await Promise.all(this.partitions.map((partition) => partition.tallies(group, names))))
      for (const [name, count] of tallies) sums.set(name, (sums.get(name) ?? 0) + count)
    return sums
  }

  /** Work on one id takes turns within this process, since it would only collide. */
  #run<Result>(id: string, work: Work<Result>, evenWhenFull: boolean): Promise<Result> {
    const { promise, resolve, reject } = Promise.withResolvers<Result>()
    let isLate = false
    const deadline = setTimeout(() => {
      isLate = true
      reject(tooSlow())
    }, COMMIT_DEADLINE_MS)
    void this.#mutex.run(id, async () => {
      try {
        let attempt: Transaction | undefined = new Transaction(this.partitionOf(id), this.#cache)
        while (attempt && !isLate) {
          const result = await work(attempt)
          attempt = await attempt.commit(++this.#version, evenWhenFull)
          if (!attempt) resolve(result)
        }
      } catch (error) {
        reject(error)
      }
      clearTimeout(deadline)
    })
    return promise
  }
}
