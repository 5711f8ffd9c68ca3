import { join, resolve } from 'node:path'
import { CREDENTIALS } from '../../test/fixtures/api-client.ts'
import { freePort } from '../../test/fixtures/free-port.ts'
import { type RedisServer, startRedis } from '../../test/fixtures/redis.ts'
import { scratchDir } from '../../test/fixtures/scratch-dir.ts'
import type { Settings } from '../../test/fixtures/service.ts'
import type { Options, Store } from '../options.ts'
import { PROGRESS_PATH } from '../peers/common.ts'
import { Server, type ServerLaunch } from './server.ts'

export const binOf = (checkout: string): string => resolve(checkout, 'dist/cli/main.js')
export const TOOLHOOK_BIN = binOf(resolve(import.meta.dirname, '../..'))
const PEERS_DIR = resolve(import.meta.dirname, '../peers')

export const STORE_NAMES: Record<Store, string> = { embedded: 'toolhook, embedded', redis: 'toolhook, Redis' }

/** By the name of each one's file in peers/. */
const PEERS = {
  'bare-fastify': { name: 'Bare Fastify (the limit)', needsRedis: false },
  octokit: { name: '@octokit/webhooks', needsRedis: false },
  sqlite: { name: 'Fastify + SQLite', needsRedis: false },
  'bullmq-events': { name: 'Fastify + BullMQ', needsRedis: true },
  'bullmq-results': { name: 'BullMQ queue and worker', needsRedis: true },
  'bullmq-tools': { name: 'Fastify + BullMQ', needsRedis: true },
  platform: { name: 'The platform', needsRedis: false },
}

export function upstreamAt({ url }: { url: string }): Settings {
  return { UPSTREAM_URL: url, UPSTREAM_API_KEY: 'a-key-for-the-benchmarks' }
}

interface Closable {
  close(): unknown
}

/** Starts what the scenarios measure, all under the same conditions, and stops it again. */
export class Lab {
  readonly options: Options
  readonly #open: Closable[] = []

  constructor(options: Options) {
    this.options = options
  }

  /** A count at the chosen scale. */
  scaled(count: number): number {
    return Math.ceil(count * this.options.scale)
  }

  /** With default settings but for these, and an empty store. */
  async toolhook(store: Store, settings: Settings = {}, nodeFlags: string[] = []): Promise<Server> {
    return (await this.spawnToolhook(store, settings, nodeFlags)).untilReady()
  }

  /** The process is spawned last, so whoever times its start can begin when this returns. */
  spawnToolhook(store: Store, settings: Settings = {}, nodeFlags: string[] = []): Promise<Server> {
    return this.#spawnBuild(
      STORE_NAMES[store],
      [...nodeFlags, ...this.options.nodeFlags, TOOLHOOK_BIN],
      store,
      settings,
    )
  }

  /** The toolhook that is built in another checkout. */
  async otherBuild(checkout: string, store: Store, settings: Settings = {}): Promise<Server> {
    return (
      await this.#spawnBuild(`${STORE_NAMES[store]} (${checkout})`, [binOf(checkout)], store, settings)
    ).untilReady()
  }

  async peer(file: keyof typeof PEERS, settings: Settings = {}): Promise<Server> {
    const { name, needsRedis } = PEERS[file]
    const launch = {
      name,
      args: [`${file}.ts`],
      cwd: PEERS_DIR,
      env: { DATA_DIR: scratchDir(), ...settings },
      readyPath: PROGRESS_PATH,
    }
    return (await this.#spawn(launch, needsRedis)).untilReady()
  }

  async redis(): Promise<RedisServer> {
    return this.adopt(await startRedis({ appendonly: 'yes', appendfsync: this.options.appendfsync }))
  }

  adopt<Thing extends Closable>(thing: Thing): Thing {
    this.#open.push(thing)
    return thing
  }

  /** Measures the chosen stores one after the other, with nothing of the first left running beside the second. */
  async onEachStore<Result>(measure: (store: Store) => Promise<Result[]>): Promise<Result[]> {
    const results: Result[] = []
    for (const store of this.options.stores) {
      results.push(...(await measure(store)))
      await this.clear()
    }
    return results
  }

  /** Stops everything, newest first. */
  async clear(): Promise<void> {
    for (const thing of this.#open.splice(0).reverse()) await thing.close()
  }

  #spawnBuild(name: string, nodeArguments: string[], store: Store, settings: Settings): Promise<Server> {
    const cwd = scratchDir()
    const env = { DATA_DIR: join(cwd, 'data'), ...settings }
    return this.#spawn({ name, args: [...nodeArguments, 'serve'], cwd, env, readyPath: '/readyz' }, store === 'redis')
  }

  async #spawn(launch: Omit<ServerLaunch, 'redis'>, needsRedis: boolean): Promise<Server> {
    const redis = needsRedis ? await this.redis() : undefined
    const env = {
      NODE_ENV: 'production',
      ...CREDENTIALS,
      ...redis?.settings,
      PORT: `${await freePort()}`,
      ...launch.env,
    }
    return this.adopt(new Server({ ...launch, env, redis }))
  }
}
