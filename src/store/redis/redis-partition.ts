import type { Redis } from 'ioredis'
import type { Records, StoreContext } from '../contract.ts'
import {
  type ChangeGroup,
  type Commit,
  EMPTY_COMMIT,
  type Index,
  isBefore,
  type Offset,
  type Partition,
  type Range,
  type StoredRecord,
  unavailable,
} from '../contract.ts'
import { GroupCommit } from '../group-commit.ts'
import { CommitArguments, decodeRecord } from './commit-arguments.ts'
import type { Layout } from './layout.ts'
import { type Link, runScript } from './link.ts'
import { Scanner } from './scanner.ts'
import { COMMIT, COMMIT_EVEN_WHEN_FULL, IDS, READ, type Script, SIZES } from './scripts.ts'

/** What the partitions of one store share. */
export interface Shared {
  readonly minReplicas: number
  /** The format and the number of partitions, which each commit checks. */
  readonly layoutName: string
  readonly timeGroup: StoreContext['timeGroup']
  /** Why nothing new may be entrusted to this Redis, if that is so. */
  risk(): string | undefined
}

type FailedCommit = [commit: number, actual: [id: string, record: string[]][]]
type CommitReply = [time: string, count: string, failed: FailedCommit[]]

/** Groups follow each other down one connection, so Redis works on one while this process prepares the next. */
const GROUP_LIMITS = { eagerCommits: 16, groupsInFlight: 2 }
/** WAIT blocks the connection, so a second group would only queue behind it. */
const REPLICATED_GROUP_LIMITS = { eagerCommits: 32, groupsInFlight: 1 }
const REPLICATION_TIMEOUT_MS = 1500

const offsetOf = (time: unknown, count: unknown): Offset => ({ time: Number(time), count: Number(count) })

export class RedisPartition implements Partition {
  readonly #layout: Layout
  /** Reads have a connection of their own, because WAIT holds up the one that wrote. */
  readonly #reader: Link
  readonly #writer: Link
  readonly #shared: Shared
  readonly #ordinary: GroupCommit
  readonly #evenWhenFull: GroupCommit
  /** Where there are replicas, changes are read from the very primary whose writes they confirm. */
  readonly #changeLink: Link
  readonly #scanner: Scanner
  #replicated: Offset = { time: 0, count: 0 }

  constructor(layout: Layout, reader: Link, writer: Link, shared: Shared) {
    this.#layout = layout
    this.#reader = reader
    this.#writer = writer
    this.#shared = shared
    const limits = shared.minReplicas > 0 ? REPLICATED_GROUP_LIMITS : GROUP_LIMITS
    const groupsFor = (script: Script): GroupCommit =>
      new GroupCommit({ ...limits, timeGroup: shared.timeGroup, write: (commits) => this.#write(script, commits) })
    this.#ordinary = groupsFor(COMMIT)
    this.#evenWhenFull = groupsFor(COMMIT_EVEN_WHEN_FULL)
    this.#scanner = new Scanner(layout, reader)
    this.#changeLink = shared.minReplicas > 0 ? writer : reader
  }

  async read(ids: readonly string[], maxBytes: number): Promise<(StoredRecord | undefined)[]> {
    const limit = String(Math.min(maxBytes, Number.MAX_SAFE_INTEGER))
    const records = await this.#ask<string[][]>(READ, [this.#layout.records], [limit, ...ids])
    return records.map(decodeRecord)
  }

  commit(commit: Commit): Promise<Records | undefined> {
    const risk = commit.evenWhenFull ? undefined : this.#shared.risk()
    if (risk) return Promise.reject(unavailable(risk))
    return (commit.evenWhenFull ? this.#evenWhenFull : this.#ordinary).add(commit)
  }

  async ids(from: string | undefined): ReturnType<Partition['ids']> {
    const [cursor, ids] = await this.#ask<[string, string[]]>(IDS, [this.#layout.records], [from ?? '0'])
    return { ids, next: cursor === '0' ? null : cursor }
  }

  /** The format of its keys, and the one in which they were first written. Nothing if it has none. */
  async formats(): Promise<number[]> {
    const texts = await this.#reader.use((client) => client.hmget(this.#layout.meta, 'layout', 'first format'))
    return texts.flatMap((text) => (text === null ? [] : Number(/\d+/.exec(text))))
  }

  scan(ranges: readonly Range[]): Promise<string[][]> {
    return this.#scanner.scan(ranges)
  }

  sizes(indexes: readonly Index[]): Promise<number[]> {
    const keys = indexes.map((index) => this.#layout.index(index))
    return this.#ask(SIZES, keys, [])
  }

  tallies(group: string, names?: readonly string[]): Promise<Map<string, number>> {
    const key = this.#layout.tallies(group)
    return this.#reader.use(async (client) => {
      const counts = names
        ? (await client.hmget(key, ...names)).map((count, n) => [names[n] as string, count] as const)
        : Object.entries(await client.hgetall(key))
      return new Map(counts.filter(([, count]) => count !== null).map(([name, count]) => [name, Number(count)]))
    })
  }

  async lastChange(): Promise<Offset> {
    const [time, count] = await this.#changeLink.use((client) => client.hmget(this.#layout.meta, 'time', 'count'))
    const latest = offsetOf(time, count)
    if (this.#shared.minReplicas === 0) return latest
    // A failover could still undo what another writer has only just done, so this waits for the replicas too.
    if (isBefore(this.#replicated, latest) || isBefore(latest, this.#replicated)) await this.commit(EMPTY_COMMIT)
    return this.#replicated
  }

  async changesAfter({ time, count }: Offset, maxGroups: number): Promise<ChangeGroup[]> {
    const entries = await this.#changeLink.use((client) =>
      client.xrange(this.#layout.changes, `(${time}-${count}`, '+', 'COUNT', maxGroups),
    )
    return entries.map(([id, [, text = '']]) => {
      const [time, count] = id.split('-')
      return { ...offsetOf(time, count), changes: text.split(' ') }
    })
  }

  async forgetChanges({ time, count }: Offset): Promise<void> {
    await this.#reader.use((client) => client.xtrim(this.#layout.changes, 'MINID', `${time}-${count}`))
  }

  #ask<Reply>(script: Script, keys: string[], args: string[]): Promise<Reply> {
    return this.#reader.use((client) => runScript(client, script, keys, args) as Promise<Reply>)
  }

  async #write(script: Script, commits: readonly Commit[]): Promise<(Records | undefined)[]> {
    const group = new CommitArguments(this.#layout)
    for (const commit of commits) group.add(commit)
    const args = [this.#shared.layoutName, String(Date.now()), JSON.stringify(group.tables)].concat(group.values)
    const failed = await this.#writer.use(async (client) => {
      const [time, count, failed] = (await runScript(client, script, group.keys, args)) as CommitReply
      if (this.#shared.minReplicas > 0) await this.#awaitReplicas(client)
      this.#replicated = offsetOf(time, count)
      return failed
    })
    const outcomes: Records[] = []
    for (const [number, actual] of failed)
      outcomes[number] = new Map(actual.map(([id, record]) => [id, decodeRecord(record)]))
    return outcomes
  }

  /** A shortfall drops the connection, as this may be a primary that has been replaced without knowing it. */
  async #awaitReplicas(client: Redis): Promise<void> {
    const { minReplicas } = this.#shared
    const confirmed = await client.wait(minReplicas, REPLICATION_TIMEOUT_MS)
    if (confirmed < minReplicas)
      throw new Error(`${confirmed} replicas confirmed the write, and REDIS_MIN_REPLICAS is ${minReplicas}`)
  }
}
