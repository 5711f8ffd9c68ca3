import { Redis, type RedisOptions } from 'ioredis'
import type { Address } from '../../config/readers.ts'
import type { TlsSettings } from './tls.ts'
import { tlsOptionsFor } from './tls.ts'

export interface Topology {
  readonly kind: 'single' | 'sentinel' | 'cluster'
  /** The one node, the sentinels, or some nodes of the cluster. */
  readonly nodes: readonly Address[]
  readonly access: Pick<RedisOptions, 'username' | 'password' | 'db' | 'family'> & { readonly tls?: TlsSettings }
  readonly sentinel: Pick<RedisOptions, 'username' | 'password'> & { readonly name: string }
}

type DialOptions = Address & Topology['access'] & Pick<RedisOptions, 'connectTimeout' | 'commandTimeout'>

const COMMAND_TIMEOUT_MS = 2000
const DISCOVERY_TIMEOUT_MS = 1000

/** A client never queues, resends or reconnects: a command fails at once, and its `Link` finds the primary anew. */
const FAIL_FAST = {
  protocol: 2,
  lazyConnect: true,
  enableOfflineQueue: false,
  enableReadyCheck: false,
  autoResendUnfulfilledCommands: false,
  disableClientInfo: true,
  retryStrategy: null,
  connectTimeout: COMMAND_TIMEOUT_MS,
  commandTimeout: COMMAND_TIMEOUT_MS,
  disconnectTimeout: 0,
} as const satisfies RedisOptions

async function dial(options: DialOptions): Promise<Redis> {
  const client = new Redis({ ...FAIL_FAST, ...options, tls: options.tls && tlsOptionsFor(options.tls, options.host) })
  let cause: unknown
  client.on('error', (error) => {
    cause ??= error
  })
  try {
    await client.connect()
    await client.ping()
    if (cause) throw cause
    return client
  } catch (error) {
    client.disconnect()
    throw cause ?? error
  }
}

/** Asks one question of a node, on a connection made for it. */
async function ask<Answer>(options: DialOptions, question: (client: Redis) => Promise<Answer>): Promise<Answer> {
  const client = await dial({ ...options, connectTimeout: DISCOVERY_TIMEOUT_MS, commandTimeout: DISCOVERY_TIMEOUT_MS })
  return question(client).finally(() => client.disconnect())
}

/** Finds and connects to the primary that holds a key. */
export class Dialer {
  readonly #topology: Topology
  /** Nodes that the cluster has named, in case all those of the settings are down. */
  #learned: readonly Address[] = []
  #turn = 0

  constructor(topology: Topology) {
    this.#topology = topology
  }

  async connect(key: string): Promise<Redis> {
    return dial({ ...this.#topology.access, ...(await this.#primaryFor(key)) })
  }

  async #primaryFor(key: string): Promise<Address> {
    const { kind, nodes } = this.#topology
    if (kind === 'single') return nodes[0] as Address
    return kind === 'cluster' ? this.#askCluster(key) : this.#askSentinels()
  }

  /** A sentinel that is cut off from the others may have missed a failover, so the newest opinion counts. */
  async #askSentinels(): Promise<Address> {
    const answers = await Promise.allSettled(this.#topology.nodes.map((node) => this.#askSentinel(node)))
    const opinions = answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []))
    const [newest] = opinions.sort((a, b) => b.epoch - a.epoch)
    if (!newest) throw (answers[0] as PromiseRejectedResult).reason
    return newest.primary
  }

  #askSentinel(node: Address): Promise<{ primary: Address; epoch: number }> {
    const { name, ...login } = this.#topology.sentinel
    const { tls, family } = this.#topology.access
    return ask({ ...node, ...login, tls, family }, async (client) => {
      const fields = (await client.call('SENTINEL', 'MASTER', name)) as string[]
      const epoch = Number(fields[fields.lastIndexOf('config-epoch') + 1])
      // In the midst of a failover, that answer has the new epoch but still the old address.
      const [host, port] = (await client.call('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', name)) as [string, string]
      return { primary: { host, port: Number(port) }, epoch }
    })
  }

  /** The library's cluster client cannot keep a WAIT on the connection that wrote, so the owner is looked up here. */
  async #askCluster(key: string): Promise<Address> {
    const known = [...this.#topology.nodes, ...this.#learned]
    const first = this.#turn++ % known.length
    let failure: unknown
    for (const node of [...known.slice(first), ...known.slice(0, first)]) {
      try {
        return await this.#askClusterNode(node, key)
      } catch (error) {
        failure = error
      }
    }
    throw failure
  }

  #askClusterNode(node: Address, key: string): Promise<Address> {
    return ask({ ...this.#topology.access, ...node }, async (client) => {
      const slot = await client.cluster('KEYSLOT', key)
      const ranges = await client.cluster('SLOTS')
      const primaries = ranges.map(([, , primary]) => ({ host: primary?.[0] || node.host, port: Number(primary?.[1]) }))
      const owner = primaries[ranges.findIndex(([first, last]) => first <= slot && slot <= last)]
      if (!owner) throw new Error(`no node of the cluster serves slot ${slot}`)
      this.#learned = primaries
      return owner
    })
  }
}
