import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { Program } from '../../test/fixtures/program.ts'
import type { RedisServer } from '../../test/fixtures/redis.ts'
import type { Settings } from '../../test/fixtures/service.ts'
import { until } from '../../test/fixtures/until.ts'
import { get } from '../load/client.ts'
import { sum } from '../report/statistics.ts'

export interface ServerLaunch {
  name: string
  args: string[]
  cwd: string
  env: Settings
  readyPath: string
  redis: RedisServer | undefined
}

const TICKS_PER_SECOND = 100

/** User and system time, of every thread, and of the children that have ended, such as Redis's rewrites. */
function cpuSecondsOf({ pid }: Program): number {
  const fieldsAfterName = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /, '')
    .split(' ')
  return sum(fieldsAfterName.slice(11, 15).map(Number)) / TICKS_PER_SECOND
}

/** One Node process that serves HTTP on loopback, with a Redis of its own if it needs one. */
export class Server extends Program {
  readonly name: string
  readonly url: string
  readonly settings: Settings
  readonly redis: RedisServer | undefined
  readonly #readyUrl: string

  constructor({ name, args, cwd, env, readyPath, redis }: ServerLaunch) {
    super({ command: process.execPath, args, cwd, env })
    this.name = name
    this.url = `http://127.0.0.1:${env.PORT}`
    this.settings = env
    this.redis = redis
    this.#readyUrl = this.url + readyPath
  }

  async untilReady(timeoutMs = 300_000): Promise<this> {
    await this.until(`${this.name} is ready`, () => get(this.#readyUrl), { timeoutMs, intervalMs: 10 })
    return this
  }

  /** So that a rewrite is charged to the round that caused it, and does not slow the next contender. */
  async untilRedisRests(): Promise<void> {
    const { redis } = this
    if (!redis) return
    const rests = async (): Promise<boolean> => (await redis.info()).aof_rewrite_in_progress === '0'
    await until('Redis has rewritten its file', rests, { timeoutMs: 300_000, intervalMs: 100 })
  }

  /** With its Redis. */
  cpuSeconds(): number {
    return cpuSecondsOf(this) + (this.redis ? cpuSecondsOf(this.redis) : 0)
  }

  /** What a container's limit counts: unlike the pages of files, it cannot be given back. */
  anonymousBytes(): number {
    return Number(readFileSync(`/proc/${this.pid}/status`, 'utf8').match(/RssAnon:\s*(\d+)/)?.[1]) * 1024
  }

  /** The most, by a look every 50 ms. */
  async anonymousBytesDuring(work: Promise<unknown>): Promise<number> {
    let most = this.anonymousBytes()
    using _looks = setInterval(() => {
      if (existsSync(`/proc/${this.pid}`)) most = Math.max(most, this.anonymousBytes())
    }, 50)
    await work
    return most
  }

  /** The memory of its Redis, or else its files. */
  async storedBytes(): Promise<number> {
    if (this.redis) return Number((await this.redis.info()).used_memory)
    const dir = String(this.settings.DATA_DIR)
    return sum(readdirSync(dir).map((name) => statSync(join(dir, name), { throwIfNoEntry: false })?.size ?? 0))
  }

  /** Gently, because Node writes its profiles only on a clean exit. */
  override async close(): Promise<void> {
    await this.stop()
  }
}
