import { setTimeout as sleep } from 'node:timers/promises'
import { SetupError } from '../../support/errors.ts'
import { ThrottledLog } from '../../support/throttled-log.ts'
import type { OpenStore, StoreContext } from '../contract.ts'
import { EMPTY_COMMIT, FORMAT_VERSION, type Store, type Usage, unavailable } from '../contract.ts'
import { SHARD_COUNT } from '../ids.ts'
import { evictionRisk, type Inspection, inspect, missingFeature } from './inspection.ts'
import { Layout } from './layout.ts'
import { Link } from './link.ts'
import { RedisPartition, type Shared } from './redis-partition.ts'
import { Dialer, type Topology } from './topology.ts'

export interface RedisStoreOptions extends StoreContext {
  readonly topology: Topology
  readonly prefix: string
  readonly minReplicas: number
}

const RETRY_OPEN_MS = 100
const INSPECT_EVERY_MS = 1000

export class RedisStore implements Store {
  readonly #options: RedisStoreOptions
  readonly #dialer: Dialer
  readonly #complaints: ThrottledLog
  readonly #links: Link[] = []
  readonly #readers: Link[] = []
  /** The latest that is known of each partition's primary. */
  readonly #inspections: Inspection[] = []
  #risk: string | undefined
  #lastFailure: string | undefined
  #inspector: NodeJS.Timeout | undefined
  #isClosed = false

  constructor(options: RedisStoreOptions) {
    this.#options = options
    this.#dialer = new Dialer(options.topology)
    this.#complaints = new ThrottledLog(options.log, 'error')
  }

  async open(): Promise<OpenStore> {
    const { prefix, minReplicas, topology } = this.#options
    const first = new Layout(prefix, 0)
    const firstReader = this.#link(first)
    await this.#untilItWorks(() => this.#refuseUnfit(firstReader, first))
    const count = await this.#untilItWorks(() => this.#partitionCount(firstReader, first))
    const shared: Shared = {
      minReplicas,
      layoutName: `format ${FORMAT_VERSION}, partitions ${count}`,
      timeGroup: this.#options.timeGroup,
      risk: () => this.#risk,
    }
    const partitions = Array.from({ length: count }, (_, n) => {
      const layout = new Layout(prefix, n)
      const reader = n === 0 ? firstReader : this.#link(layout)
      const writer = this.#link(layout)
      reader.follow(writer)
      this.#readers.push(reader)
      return new RedisPartition(layout, reader, writer, shared)
    })
    await this.#untilItWorks(() => this.#inspectAll())
    const formats = await this.#untilItWorks(() => Promise.all(partitions.map((partition) => partition.formats())))
    this.#lastFailure = undefined
    this.#warnOfRisks()
    this.#inspector = setInterval(() => this.#watch(partitions), INSPECT_EVERY_MS).unref()
    this.#options.log.info({ topology: topology.kind, partitions: count, minReplicas }, 'connected to Redis')
    return { partitions, firstFormat: Math.min(FORMAT_VERSION, ...formats.flat()) }
  }

  whyNotOpen(): string | undefined {
    return this.#lastFailure
  }

  /** Redis frees what is deleted at once. Its append-only file is beyond reach. */
  async purge(): Promise<void> {}

  /** Of the fullest primary. */
  usage(): Usage {
    const share = ({ usedBytes, limitBytes }: Usage): number => usedBytes / limitBytes
    const [fullest] = this.#inspections.toSorted((a, b) => share(b) - share(a) || b.usedBytes - a.usedBytes)
    return fullest ?? { usedBytes: 0, limitBytes: Number.POSITIVE_INFINITY }
  }

  async close(): Promise<void> {
    this.#isClosed = true
    clearInterval(this.#inspector)
    for (const link of this.#links) link.close()
  }

  #link(layout: Layout): Link {
    const link = new Link(
      () => this.#dialer.connect(layout.meta),
      (reason) => {
        this.#lastFailure = reason
        this.#complaints.write('Redis is unavailable', { reason })
      },
    )
    this.#links.push(link)
    if (this.#isClosed) link.close()
    return link
  }

  async #untilItWorks<Result>(step: () => Promise<Result>): Promise<Result> {
    while (!this.#isClosed) {
      try {
        return await step()
      } catch (error) {
        if (error instanceof SetupError) throw error
        await sleep(RETRY_OPEN_MS)
      }
    }
    throw unavailable('it is closed')
  }

  async #refuseUnfit(reader: Link, layout: Layout): Promise<void> {
    const { topology, minReplicas } = this.#options
    if (topology.kind !== 'cluster' && (await reader.use(inspect))?.isCluster)
      throw new SetupError('REDIS_URL names a node of a cluster: set REDIS_TOPOLOGY=cluster')
    const missing = await reader.use((client) => missingFeature(client, layout.meta, minReplicas))
    if (missing) throw new SetupError(missing)
  }

  /** Keys that were written on one node keep their single partition when they are moved to a cluster. */
  async #partitionCount(reader: Link, layout: Layout): Promise<number> {
    const isCluster = this.#options.topology.kind === 'cluster'
    const stored = await reader.use((client) => client.hget(layout.meta, 'layout'))
    if (stored === null) return isCluster ? SHARD_COUNT : 1
    const [, format, count] = /^format (\d+), partitions (\d+)$/.exec(stored) ?? []
    if (Number(format) <= FORMAT_VERSION) return Number(count)
    throw new SetupError(
      `the keys under REDIS_PREFIX hold ${stored}, and this toolhook reads format ${FORMAT_VERSION}: upgrade it`,
    )
  }

  async #inspectAll(): Promise<void> {
    await Promise.all(
      this.#readers.map(async (reader, n) => {
        const inspection = await reader.use(inspect)
        if (inspection) this.#inspections[n] = inspection
        this.#risk = this.#inspections.map(evictionRisk).find(Boolean)
      }),
    )
    if (this.#risk) this.#complaints.write(`refusing writes: ${this.#risk}`)
  }

  /** The links log what goes wrong. */
  #watch(partitions: readonly RedisPartition[]): void {
    this.#inspectAll()
      .then(() => Promise.all(partitions.map((partition, n) => this.#followFailover(partition, n))))
      .catch(() => {})
  }

  /** A replica of toolhook that only reads would never notice a failover, so where there are signs of one it writes. */
  async #followFailover(partition: RedisPartition, n: number): Promise<void> {
    const { minReplicas } = this.#options
    const { isReplica = false, replicaCount = 0 } = this.#inspections[n] ?? {}
    if (!isReplica && replicaCount >= minReplicas) return
    await partition.commit(EMPTY_COMMIT)
    if (isReplica) this.#readers[n]?.renew()
  }

  #warnOfRisks(): void {
    const { log } = this.#options
    if (this.#inspections.length === 0)
      log.warn("INFO is forbidden, so Redis's persistence and maxmemory-policy cannot be checked; allow it")
    if (this.#inspections.some(({ evictionPolicy }) => !evictionPolicy))
      log.warn('INFO gives no maxmemory-policy, so it cannot be checked; make sure that Redis evicts nothing')
    if (!this.#inspections.every(({ hasAppendOnlyFile }) => hasAppendOnlyFile))
      log.warn('Redis has no append-only persistence, so a restart of it loses events; set appendonly yes')
  }
}
