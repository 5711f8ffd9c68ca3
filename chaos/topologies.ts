import { setTimeout as sleep } from 'node:timers/promises'
import { startCluster } from '../test/fixtures/cluster.ts'
import { startFaultProxy } from '../test/fixtures/fault-proxy.ts'
import { type RedisServer, startRedis } from '../test/fixtures/redis.ts'
import { startSentinel } from '../test/fixtures/sentinel.ts'
import type { Settings } from '../test/fixtures/service.ts'
import { until } from '../test/fixtures/until.ts'
import type { Fault } from './fault.ts'
import type { Random } from './random.ts'

export interface Store {
  settings: Settings
  replicaCount: number
  faults: Fault[]
  close(): Promise<unknown>
}

/** Each primary has exactly one replica, so the promoted node is always one that acknowledged. */
interface Replicated {
  pickPair(random: Random): Promise<{ primary: RedisServer; replica: RedisServer }>
  untilHealthy(): Promise<void>
  /** Waits for the failover, and brings the killed node back. */
  revive(node: RedisServer): Promise<void>
}

export const TOPOLOGIES = { embedded, redis, sentinel, cluster } satisfies Record<string, () => Promise<Store>>
export type Topology = keyof typeof TOPOLOGIES

async function embedded(): Promise<Store> {
  return { settings: {}, replicaCount: 1, faults: [], close: async () => {} }
}

async function redis(): Promise<Store> {
  const server = await startRedis({ appendonly: 'yes', appendfsync: 'always' })
  const proxy = await startFaultProxy(server.port)
  const faults = onStore({
    'kill Redis': () => server.restart(),
    'freeze Redis': async (random) => {
      server.pause()
      await sleep(random.between(1_000, 4_000))
      server.resume()
    },
    'leave the connections to Redis half-open': async () => {
      proxy.halfOpen()
      await sleep(3_000)
    },
    'flush the scripts from Redis': async () => {
      await server.command('SCRIPT', 'FLUSH')
    },
  })
  const settings = { REDIS_URL: `redis://127.0.0.1:${proxy.port}` }
  return {
    settings,
    replicaCount: 3,
    faults,
    close: () => Promise.all([proxy.close(), server.close()]),
  }
}

async function sentinel(): Promise<Store> {
  const group = await startSentinel({ downAfterMs: 2_000 })
  const faults = failovers({
    async pickPair() {
      const primary = await group.primary()
      return { primary, replica: group.nodes.find((node) => node !== primary) as RedisServer }
    },
    untilHealthy: () => group.untilHealthy(),
    revive: (node) => group.revive(node),
  })
  return { settings: group.settings, replicaCount: 3, faults, close: () => group.close() }
}

async function cluster(): Promise<Store> {
  const group = await startCluster({ withReplicas: true })
  const faults = failovers({
    async pickPair(random) {
      const { primary, replicas } = random.pick(await group.shards())
      return { primary, replica: random.pick(replicas) }
    },
    untilHealthy: () => group.untilHealthy(),
    revive: (node) => group.revive(node),
  })
  return { settings: group.settings, replicaCount: 3, faults, close: () => group.close() }
}

/** These nodes keep nothing on disk: what survives, survives because it was replicated. */
function failovers({ pickPair, untilHealthy, revive }: Replicated): Fault[] {
  const whenHealthy = (random: Random): ReturnType<typeof pickPair> => untilHealthy().then(() => pickPair(random))
  return onStore({
    'kill the Redis primary': async (random) => {
      const { primary } = await whenHealthy(random)
      await primary.kill()
      await revive(primary)
    },
    // On loopback a replica is only microseconds behind, so a plain kill would hardly ever show a missing WAIT.
    'cut off the Redis replica, then kill its primary': async (random) => {
      const { primary, replica } = await whenHealthy(random)
      replica.pause()
      await primary.command('CLIENT', 'KILL', 'TYPE', 'replica')
      await sleep(random.between(500, 1_000))
      await primary.kill()
      replica.resume()
      await revive(primary)
    },
    'freeze the Redis primary until it is replaced': async (random) => {
      const { primary, replica } = await whenHealthy(random)
      primary.pause()
      await until('the replica is promoted', async () => (await replica.info()).role === 'master', { intervalMs: 200 })
      primary.resume()
      await until('the old primary steps down', () => primary.follows(replica), { intervalMs: 200 })
    },
  })
}

function onStore(faults: Record<string, Fault['inflict']>): Fault[] {
  return Object.entries(faults).map(([name, inflict]) => ({ name, target: 'store', inflict }))
}
