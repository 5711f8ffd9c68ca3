import { extname } from 'node:path'
import { Worker as Thread } from 'node:worker_threads'
import { type ApiError, SetupError } from '../../support/errors.ts'
import { ThrottledLog } from '../../support/throttled-log.ts'
import type {
  ChangeGroup,
  Commit,
  Index,
  Offset,
  OpenStore,
  Partition,
  Range,
  Records,
  Store,
  StoreContext,
  StoredRecord,
  Usage,
} from '../contract.ts'
import { unavailable } from '../contract.ts'
import type { Outcome } from '../group-commit.ts'
import { GroupCommit } from '../group-commit.ts'
import type { Kind } from '../kind.ts'
import { unusable } from './directory.ts'
import type { Engine } from './engine.ts'
import type { Location, ThreadOptions, ThreadReply, ThreadRequest } from './messages.ts'
import { packCommit } from './messages.ts'

/** The next group waits in the thread's inbox, so that the thread never waits for this one. */
const GROUP_LIMITS = { eagerCommits: 32, groupsInFlight: 2 }
const USAGE_EVERY_MS = 1000
const PURGE_EVERY_MS = 20_000

/** The embedded store: one partition, in a SQLite database that has a thread of its own. */
export class SqliteStore implements Store, Partition {
  readonly #thread: Thread
  readonly #awaited = new Map<number, (reply: ThreadReply) => void>()
  readonly #groups: GroupCommit
  readonly #complaints: ThrottledLog
  readonly #chores = new DisposableStack()
  #requestCount = 0
  #usage: Usage = { usedBytes: 0, limitBytes: Number.POSITIVE_INFINITY }
  #isClosed = false

  /** Resolves once this process holds the database. */
  static async start(place: Location, kinds: readonly Kind<unknown>[], context: StoreContext): Promise<SqliteStore> {
    const store = new SqliteStore(place, kinds, context)
    const [, usage, failure] = await store.#request('usage', [])
    if (failure) {
      await store.#thread.terminate()
      if (failure.kind === 'fault') throw new Error(failure.message)
      throw failure.kind === 'setup' ? new SetupError(failure.message) : unusable(failure.message)
    }
    store.#usage = usage as Usage
    return store
  }

  private constructor(place: Location, kinds: readonly Kind<unknown>[], { log, timeGroup }: StoreContext) {
    const workerData: ThreadOptions = {
      place,
      kinds: kinds.map(({ letter, name, fields }) => ({ letter, name, fields })),
      indexUses: Object.assign({}, ...kinds.map(({ indexUses }) => indexUses)),
    }
    // With no listener for its errors, a thread that dies takes the process with it, which is then restarted.
    this.#thread = new Thread(new URL(`thread${extname(import.meta.url)}`, import.meta.url), {
      workerData,
      execArgv: [],
    })
    this.#thread.on('message', (reply: ThreadReply) => {
      this.#awaited.get(reply[0])?.(reply)
      this.#awaited.delete(reply[0])
    })
    this.#groups = new GroupCommit({ ...GROUP_LIMITS, timeGroup, write: (commits) => this.#write(commits) })
    this.#complaints = new ThrottledLog(log, 'error')
  }

  async open(): Promise<OpenStore> {
    this.#every(USAGE_EVERY_MS, async () => {
      this.#usage = await this.#ask('usage')
    })
    this.#every(PURGE_EVERY_MS, () => this.purge())
    return { partitions: [this], firstFormat: await this.#ask('firstFormat') }
  }

  usage(): Usage {
    return this.#usage
  }

  purge(): Promise<void> {
    return this.#ask('purge')
  }

  async close(): Promise<void> {
    if (this.#isClosed) return
    this.#chores.dispose()
    await this.#groups.idle()
    this.#isClosed = true
    await this.#request('close', [])
    await this.#thread.terminate()
  }

  async commit(commit: Commit): Promise<Records | undefined> {
    if (this.#groups.isStalled) throw unavailable('the disk does not answer')
    return this.#groups.add(commit)
  }

  read(ids: readonly string[], maxBytes: number): Promise<(StoredRecord | undefined)[]> {
    return this.#ask('read', ids, maxBytes)
  }

  ids(from: string | undefined): ReturnType<Partition['ids']> {
    return this.#ask('ids', from)
  }

  scan(ranges: readonly Range[]): Promise<string[][]> {
    return this.#ask('scan', ranges)
  }

  sizes(indexes: readonly Index[]): Promise<number[]> {
    return this.#ask('sizes', indexes)
  }

  tallies(group: string, names?: readonly string[]): Promise<Map<string, number>> {
    return this.#ask('tallies', group, names)
  }

  lastChange(): Promise<Offset> {
    return this.#ask('lastChange')
  }

  changesAfter(offset: Offset, maxGroups: number): Promise<ChangeGroup[]> {
    return this.#ask('changesAfter', offset, maxGroups)
  }

  forgetChanges(before: Offset): Promise<void> {
    return this.#ask('forgetChanges', before)
  }

  async #write(commits: readonly Commit[]): Promise<Outcome[]> {
    const outcomes = await this.#ask('commit', commits.map(packCommit), Date.now())
    return outcomes.map((outcome) => {
      if (outcome === null) return undefined
      return typeof outcome === 'string' ? this.#complain(outcome) : new Map(outcome)
    })
  }

  #complain(reason: string): ApiError {
    this.#complaints.write('the embedded store failed', { reason })
    return unavailable(reason)
  }

  #every(intervalMs: number, chore: () => Promise<void>): void {
    // `#ask` logs what goes wrong.
    this.#chores.use(setInterval(() => chore().catch(() => {}), intervalMs).unref())
  }

  async #ask<Method extends keyof Engine>(
    method: Method,
    ...args: Parameters<Engine[Method]>
  ): Promise<ReturnType<Engine[Method]>> {
    if (this.#isClosed) throw unavailable('it is closed')
    if (this.#groups.isStalled) throw unavailable('the disk does not answer')
    const [, result, failure] = await this.#request(method, args)
    if (!failure) return result as ReturnType<Engine[Method]>
    throw failure.kind === 'fault' ? new Error(failure.message) : this.#complain(failure.message)
  }

  #request(method: keyof Engine, args: unknown[]): Promise<ThreadReply> {
    return new Promise((resolve) => {
      this.#awaited.set(++this.#requestCount, resolve)
      this.#thread.postMessage([this.#requestCount, method, args] satisfies ThreadRequest)
    })
  }
}
