import { readFileSync } from 'node:fs'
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

  async untilReady(): Promise<this> {
    await this.until(`${this.name} is ready`, () => get(this.#readyUrl), { timeoutMs: 300_000, intervalMs: 10 })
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

  residentBytes(): number {
    return Number(readFileSync(`/proc/${this.pid}/status`, 'utf8').match(/VmRSS:\s*(\d+)/)?.[1]) * 1024
  }

  /** Gently, because Node writes its profiles only on a clean exit. */
  override async close(): Promise<void> {
    await this.stop()
  }
}
