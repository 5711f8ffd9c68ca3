import type { Redis } from 'ioredis'
import type { LRUCache } from 'lru-cache'
import {
  type ChangeGroup,
  type Commit,
  EMPTY_COMMIT,
  type Index,
  isBefore,
  lengthOf,
  type Mark,
  type Outcome,
  type Partition,
  type Range,
  type StoredRecord,
  unavailable,
} from '../contract.js'
import { GroupCommit, type Pace } from '../group-commit.js'
import { Batch, decodeRecord, type Versioned } from './batch.js'
import type { Layout } from './layout.js'
import { type Link, runScript } from './link.js'
import { Scanner } from './scanner.js'
import { COMMIT, COMMIT_EVEN_WHEN_FULL, READ, type Script, SIZES } from './scripts.js'

/** What the partitions of one store share. */
export interface Shared {
  readonly recent: LRUCache<string, StoredRecord>
  readonly minReplicas: number
  /** The format and the number of partitions, which each commit checks. */
  readonly layoutName: string
  nextVersion(): number
  /** Why nothing new may be entrusted to this Redis, if that is so. */
  objection(): string | undefined
}

interface Pending extends Versioned {
  /** Set if it is refused. */
  current: Map<string, StoredRecord | undefined> | undefined
}

type Refused = [commit: number, stale: [id: string, record: string[]][]]
type CommitReply = [time: string, count: string, refusals: Refused[]]

/** Groups follow each other down one connection, so Redis works on one while this process prepares the next. */
const PACE: Pace = { eagerItems: 16, groupsInFlight: 2 }
/** WAIT blocks the connection, so a second group would only queue behind it. */
const REPLICATED_PACE: Pace = { eagerItems: 32, groupsInFlight: 1 }
const REPLICATION_TIMEOUT_MS = 1500

const markOf = (time: unknown, count: unknown): Mark => ({ time: Number(time), count: Number(count) })

export class RedisPartition implements Partition {
  readonly #ordinary: GroupCommit<Pending>
  readonly #evenWhenFull: GroupCommit<Pending>
  /** Where there are replicas, changes are read from the very primary whose writes they confirm. */
  readonly #changeLink: Link
  readonly #scanner: Scanner
  #replicated: Mark = { time: 0, count: 0 }

  constructor(
    private readonly layout: Layout,
    /** Reads have a connection of their own, because WAIT holds up the one that wrote. */
    private readonly reader: Link,
    private readonly writer: Link,
    private readonly shared: Shared,
  ) {
    const pace = shared.minReplicas > 0 ? REPLICATED_PACE : PACE
    this.#ordinary = new GroupCommit(pace, (group) => this.#write(COMMIT, group))
    this.#evenWhenFull = new GroupCommit(pace, (group) => this.#write(COMMIT_EVEN_WHEN_FULL, group))
    this.#scanner = new Scanner(layout, reader)
    this.#changeLink = shared.minReplicas > 0 ? writer : reader
  }

  guess(id: string): StoredRecord | undefined {
    return this.shared.recent.get(id)
  }

  async read(ids: readonly string[], maxBytes: number): Promise<(StoredRecord | undefined)[]> {
    const limit = String(Math.min(maxBytes, Number.MAX_SAFE_INTEGER))
    const records = await this.#ask<string[][]>(READ, [this.layout.records], [limit, ...ids])
    return records.map((record, n) => this.#remember(ids[n] as string, decodeRecord(record)))
  }

  commit(commit: Commit): Promise<Outcome> {
    const objection = commit.evenWhenFull ? undefined : this.shared.objection()
    if (objection) return Promise.reject(unavailable(objection))
    const pending: Pending = { commit, version: this.shared.nextVersion(), current: undefined }
    let length = 0
    for (const { content } of commit.steps) if (content) length += lengthOf(content)
    const durable = (commit.evenWhenFull ? this.#evenWhenFull : this.#ordinary).add(pending, length)
    return durable.then(() => (pending.current ? { current: pending.current } : { durable }))
  }

  scan(ranges: readonly Range[]): Promise<string[][]> {
    return this.#scanner.scan(ranges)
  }

  sizes(indexes: readonly Index[]): Promise<number[]> {
    const keys = indexes.map((index) => this.layout.index(index))
    return this.#ask(SIZES, keys, [])
  }

  tallies(group: string, names?: readonly string[]): Promise<Map<string, number>> {
    const key = this.layout.tallies(group)
    return this.reader.use(async (client) => {
      const counts = names
        ? (await client.hmget(key, ...names)).map((count, n) => [names[n] as string, count] as const)
        : Object.entries(await client.hgetall(key))
      return new Map(counts.filter(([, count]) => count !== null).map(([name, count]) => [name, Number(count)]))
    })
  }

  async lastChange(): Promise<Mark> {
    const [time, count] = await this.#changeLink.use((client) => client.hmget(this.layout.meta, 'time', 'count'))
    const latest = markOf(time, count)
    if (this.shared.minReplicas === 0) return latest
    // A failover could still undo what another writer has only just done, so this waits for the replicas too.
    if (isBefore(this.#replicated, latest) || isBefore(latest, this.#replicated)) await this.commit(EMPTY_COMMIT)
    return this.#replicated
  }

  async changesAfter({ time, count }: Mark, maxGroups: number): Promise<ChangeGroup[]> {
    const entries = await this.#changeLink.use((client) =>
      client.xrange(this.layout.changes, `(${time}-${count}`, '+', 'COUNT', maxGroups),
    )
    return entries.map(([id, [, text = '']]) => {
      const [time, count] = id.split('-')
      return { ...markOf(time, count), changes: text.split(' ') }
    })
  }

  async forgetChanges(before: number): Promise<void> {
    await this.reader.use((client) => client.xtrim(this.layout.changes, 'MINID', before))
  }

  #ask<Reply>(script: Script, keys: string[], args: string[]): Promise<Reply> {
    return this.reader.use((client) => runScript(client, script, keys, args) as Promise<Reply>)
  }

  #remember(id: string, record: StoredRecord | undefined): StoredRecord | undefined {
    this.shared.recent.set(id, record)
    return record
  }

  async #write(script: Script, group: readonly Pending[]): Promise<void> {
    const batch = new Batch(this.layout)
    for (const pending of group) batch.add(pending)
    const args = [this.shared.layoutName, String(Date.now()), JSON.stringify(batch.tables)].concat(batch.values)
    const refusals = await this.writer.use(async (client) => {
      const [time, count, refusals] = (await runScript(client, script, batch.keys, args)) as CommitReply
      if (this.shared.minReplicas > 0) await this.#awaitReplicas(client)
      this.#replicated = markOf(time, count)
      return refusals
    })
    for (const [number, stale] of refusals) {
      const pending = group[number] as Pending
      pending.current = new Map(stale.map(([id, record]) => [id, this.#remember(id, decodeRecord(record))]))
    }
    for (const { commit, version, current } of group)
      for (const { id, content, isSettled } of current ? [] : commit.steps)
        if (content !== undefined)
          this.#remember(id, content && !isSettled ? { version, head: content.head, parts: content.parts } : undefined)
  }

  /** A shortfall drops the connection, as this may be a primary that has been replaced without knowing it. */
  async #awaitReplicas(client: Redis): Promise<void> {
    const { minReplicas } = this.shared
    const confirmed = await client.wait(minReplicas, REPLICATION_TIMEOUT_MS)
    if (confirmed < minReplicas)
      throw new Error(`${confirmed} replicas confirmed the write, and REDIS_MIN_REPLICAS is ${minReplicas}`)
  }
}
