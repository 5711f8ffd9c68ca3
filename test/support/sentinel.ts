import { freePort } from './free-port.js'
import { type RedisConfig, RedisServer, startRedis } from './redis.js'
import type { Settings } from './service.js'
import { until } from './until.js'

const NAME = 'mymaster'

export interface SentinelOptions {
  downAfterMs?: number
}

export class SentinelGroup {
  readonly nodes: readonly RedisServer[]
  readonly sentinels: readonly RedisServer[]

  constructor(nodes: readonly RedisServer[], sentinels: readonly RedisServer[]) {
    this.nodes = nodes
    this.sentinels = sentinels
  }

  get settings(): Settings {
    const [first, ...others] = this.sentinels.map(({ address }) => address)
    return { REDIS_TOPOLOGY: 'sentinel', REDIS_URL: `redis://${first}`, REDIS_NODES: others.join(',') }
  }

  /** The running node on which the sentinels agree. After a kill, this waits for the failover. */
  primary(): Promise<RedisServer> {
    return until(
      'the sentinels agree on a running primary',
      async () => {
        const votes = await this.#ask<string[]>('get-master-addr-by-name')
        return this.nodes.find((node) => node.isRunning && votes.every(([, port]) => Number(port) === node.port))
      },
      { timeoutMs: 60_000, intervalMs: 100 },
    )
  }

  /** Brings a killed node back, as a replica. */
  async revive(node: RedisServer): Promise<void> {
    await node.restart(['--replicaof', '127.0.0.1', String((await this.primary()).port)])
    await this.untilHealthy()
  }

  /** Waits until the group could fail over: each replica is in step, and each sentinel knows that, and its peers. */
  async untilHealthy(): Promise<void> {
    await until('the Sentinel group is healthy', () => this.#isHealthy(), { timeoutMs: 60_000, intervalMs: 100 })
  }

  async close(): Promise<void> {
    await Promise.all([...this.sentinels, ...this.nodes].map((server) => server.close()))
  }

  async #isHealthy(): Promise<boolean> {
    const primary = await this.primary()
    const replicas = this.nodes.filter((node) => node !== primary)
    const inStep = await Promise.all(replicas.map((replica) => replica.follows(primary)))
    const knownReplicas = await this.#ask<string[][]>('replicas')
    const knownPeers = await this.#ask<string[][]>('sentinels')
    const isUp = (fields: string[]): boolean => fields[fields.indexOf('flags') + 1] === 'slave'
    return (
      inStep.every(Boolean) &&
      knownReplicas.every((known) => known.filter(isUp).length === replicas.length) &&
      knownPeers.every((known) => known.length === this.sentinels.length - 1)
    )
  }

  #ask<Result>(question: string): Promise<Result[]> {
    const running = this.sentinels.filter(({ isRunning }) => isRunning)
    return Promise.all(running.map((sentinel) => sentinel.command<Result>('SENTINEL', question, NAME)))
  }
}

/** A primary, a replica and three sentinels. With one replica, the promoted node is always one that acknowledged. */
export async function startSentinel({ downAfterMs = 1_000 }: SentinelOptions = {}): Promise<SentinelGroup> {
  const primary = await startRedis()
  const replica = await startRedis({ replicaof: `127.0.0.1 ${primary.port}` })
  // Sentinels look for replicas at their start, and then only every ten seconds.
  await until('the replica is in step', () => replica.follows(primary))
  const watch: RedisConfig = {
    'sentinel monitor': `${NAME} 127.0.0.1 ${primary.port} 2`,
    'sentinel down-after-milliseconds': `${NAME} ${downAfterMs}`,
    'sentinel failover-timeout': `${NAME} 3000`,
  }
  const start = async (): Promise<RedisServer> => new RedisServer(await freePort(), watch, ['--sentinel']).untilReady()
  const group = new SentinelGroup([primary, replica], await Promise.all([start(), start(), start()]))
  await group.untilHealthy()
  return group
}
