import { freePort } from './free-port.js'
import { type RedisServer, startRedis } from './redis.js'
import type { Settings } from './service.js'
import { until } from './until.js'

const SLOT_RANGES = [
  [0, 5460],
  [5461, 10_922],
  [10_923, 16_383],
] as const

export interface ClusterOptions {
  /** Gives each primary one replica, which is therefore always one that acknowledged. */
  withReplicas?: boolean
}

/** One range of slots. */
export interface Shard {
  primary: RedisServer
  replicas: RedisServer[]
}

type SlotRange = [first: number, last: number, primary: [host: string, port: number]]

export class RedisCluster {
  readonly nodes: readonly RedisServer[]
  readonly #groups: readonly RedisServer[][]

  constructor(groups: readonly RedisServer[][]) {
    this.#groups = groups
    this.nodes = groups.flat()
  }

  get settings(): Settings {
    const [first, ...others] = this.nodes.map(({ address }) => address)
    return {
      REDIS_TOPOLOGY: 'cluster',
      REDIS_URL: `redis://${first}`,
      REDIS_NODES: others.join(','),
      ...(this.nodes.length === this.#groups.length && { REDIS_MIN_REPLICAS: '0' }),
    }
  }

  /** The shards, once all running nodes agree on a running primary for each. After a kill, this waits for the failover. */
  shards(): Promise<Shard[]> {
    return until('the Cluster agrees on its primaries', () => this.#agreedShards(), {
      timeoutMs: 60_000,
      intervalMs: 100,
    })
  }

  /** Brings a killed node back, as a replica. A primary that returned before the failover would wipe its replica. */
  async revive(node: RedisServer): Promise<void> {
    await this.shards()
    await node.restart()
    await this.untilHealthy()
  }

  async untilHealthy(): Promise<void> {
    await until('the Cluster is healthy', () => this.#isHealthy(), { timeoutMs: 60_000, intervalMs: 100 })
  }

  async close(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.close()))
  }

  async #agreedShards(): Promise<Shard[] | undefined> {
    const views = await this.#ask<SlotRange[]>('SLOTS')
    const shards: Shard[] = []
    for (const group of this.#groups) {
      const primary = group.find(
        (node) => node.isRunning && views.every((ranges) => ranges.some(([, , [, port]]) => port === node.port)),
      )
      if (!primary) return undefined
      shards.push({ primary, replicas: group.filter((node) => node !== primary) })
    }
    return shards
  }

  /** A primary votes only for a node that it knows to be a replica, so every node has to know them all. */
  async #isHealthy(): Promise<boolean> {
    const links = (await this.shards()).flatMap(({ primary, replicas }) =>
      replicas.map((each) => each.follows(primary)),
    )
    const knowsReplicas = (view: string): boolean => view.split('slave').length - 1 === links.length
    return (
      (await Promise.all(links)).every(Boolean) &&
      (await this.#ask<string>('INFO')).every((info) => info.includes('cluster_state:ok')) &&
      (await this.#ask<string>('NODES')).every((view) => knowsReplicas(view) && !view.includes('fail'))
    )
  }

  #ask<Result>(question: string): Promise<Result[]> {
    const running = this.nodes.filter(({ isRunning }) => isRunning)
    return Promise.all(running.map((node) => node.command<Result>('CLUSTER', question)))
  }
}

/** Three primaries that share the slots evenly. */
export async function startCluster({ withReplicas = false }: ClusterOptions = {}): Promise<RedisCluster> {
  const met: [port: number, busPort: number][] = []

  async function startNode(): Promise<RedisServer> {
    const busPort = await freePort()
    const node = await startRedis({
      'cluster-enabled': 'yes',
      'cluster-port': busPort,
      'cluster-node-timeout': 2_000,
      'cluster-replica-validity-factor': 0,
      'cluster-allow-replica-migration': 'no',
      // A replica that has never been sent anything is not promoted.
      'repl-ping-replica-period': 1,
    })
    await node.command('CLUSTER', 'SET-CONFIG-EPOCH', busPort)
    const earlier = met.slice()
    met.push([node.port, busPort])
    for (const ports of earlier) await node.command('CLUSTER', 'MEET', '127.0.0.1', ...ports)
    return node
  }

  async function startShard(slots: readonly number[]): Promise<RedisServer[]> {
    const primary = await startNode()
    await primary.command('CLUSTER', 'ADDSLOTSRANGE', ...slots)
    if (!withReplicas) return [primary]
    const [replica, primaryId] = await Promise.all([startNode(), primary.command('CLUSTER', 'MYID')])
    await until('the replica has met its primary', () => replica.command('CLUSTER', 'REPLICATE', primaryId))
    return [primary, replica]
  }

  const cluster = new RedisCluster(await Promise.all(SLOT_RANGES.map(startShard)))
  await cluster.untilHealthy()
  return cluster
}
