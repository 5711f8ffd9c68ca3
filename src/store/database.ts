import { EMPTY_COMMIT, type Index, type Partition, type Store, unavailable } from './contract.js'
import { shardNumberOf } from './ids.js'
import type { Kind } from './transaction.js'
import { Turns } from './turns.js'
import { type Work, Write } from './write.js'

/** The store as the rest of toolhook uses it: writes go to their partition, and reads cover them all. */
export class Database {
  /** Frees space in a crowded store. Writers wait for it. */
  makeRoom: () => Promise<void> = async () => {}
  /** Told once for each group, with the time of its first write. */
  onCommit: (milliseconds: number) => void = () => {}

  readonly #turns = new Turns()
  #partitions: readonly Partition[] | undefined
  #makingRoom: Promise<void> | undefined
  #lastTimed: Promise<unknown> | undefined

  constructor(readonly store: Store) {}

  async open(): Promise<void> {
    this.#partitions = await this.store.open()
  }

  get partitions(): readonly Partition[] {
    if (!this.#partitions) throw unavailable('it is not open yet')
    return this.#partitions
  }

  partitionOf(id: string): Partition {
    const { partitions } = this
    return partitions[shardNumberOf(id) % partitions.length] as Partition
  }

  /**
   * Runs `work` until it commits, and resolves once that is durable. All its records share the shard of `id`.
   * Work on one id takes turns within this process, since it would only collide.
   */
  transact<Result>(id: string, work: Work<Result>): Promise<Result> {
    if (!this.store.isCrowded()) return this.#run(id, work, false)
    return this.#relieve().then(() => this.#run(id, work, false))
  }

  /** As `transact`, for work that frees space or winds up. */
  transactEvenWhenFull<Result>(id: string, work: Work<Result>): Promise<Result> {
    return this.#run(id, work, true)
  }

  /** Rejects, with the reason, unless every partition can store something now. */
  async probe(): Promise<void> {
    if (this.store.isCrowded()) await this.#relieve()
    await Promise.all(
      this.partitions.map(async (partition) => {
        const outcome = await partition.commit({ ...EMPTY_COMMIT, evenWhenFull: false })
        if ('durable' in outcome) await outcome.durable
      }),
    )
  }

  async get<Value>(kind: Kind<Value>, id: string): Promise<Value | undefined> {
    const [record] = await this.partitionOf(id).read([id], 0)
    return record && kind.decode(id, record)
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

  #relieve(): Promise<void> {
    this.#makingRoom ??= this.makeRoom().finally(() => {
      this.#makingRoom = undefined
    })
    return this.#makingRoom
  }

  async #run<Result>(id: string, work: Work<Result>, evenWhenFull: boolean): Promise<Result> {
    const write = new Write(this.partitionOf(id), work, evenWhenFull)
    // Waiting for a turn needs no deadline: those ahead began earlier, so their deadlines come first.
    const committing = this.#turns.run(id, () => write.attempt())
    const { transaction, result, durable } = committing instanceof Promise ? await committing : committing
    await durable
    if (durable !== this.#lastTimed) this.onCommit(write.elapsedMs)
    this.#lastTimed = durable
    transaction.followUp()
    return result
  }
}
