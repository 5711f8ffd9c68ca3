// Loads what released builds stored, which test/store/formats/ keeps.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { Cluster } from 'ioredis'
import type { Test } from 'tap'
import { CALL } from '../../src/calls/kind.ts'
import { eachRecord } from '../../src/store/bulk.ts'
import { FORMAT_VERSION } from '../../src/store/contract.ts'
import { isRecord } from '../../src/support/json/values.ts'
import { createUser, urlFor } from '../fixtures/acl.ts'
import { controlClock } from '../fixtures/clock.ts'
import { startCluster } from '../fixtures/cluster.ts'
import { type InProcessService, startInProcess } from '../fixtures/in-process.ts'
import { type RedisServer, startRedis } from '../fixtures/redis.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import type { Settings } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { contentsOf } from '../store/formats/contents.ts'

export const FORMATS = join(import.meta.dirname, '../store/formats')
/** A compacted journal, and every sort of unfinished work. */
export const AT_WORK = '1-at-work'

export interface Recording {
  readonly settings: Settings
  readonly recordedAt: number
  readonly contents: Awaited<ReturnType<typeof contentsOf>>
  /** The `webhook-id` of each notification and tool that had been attempted, by the tool call's id. */
  readonly notified?: Record<string, string>
  readonly attempted?: Record<string, string>
}

export interface RedisUnderTest {
  readonly nodes: readonly RedisServer[]
  /** Replaces all keys by those of a recording. Its settings name the user that the docs give. */
  load(name: string): Promise<Recording>
}

const readJson = (...path) => JSON.parse(readFileSync(join(FORMATS, ...path), 'utf8'))

export function loadEmbedded(name: string, DATA_DIR = scratchDir()): Recording {
  for (const file of readdirSync(join(FORMATS, name, 'embedded'))) {
    const bytes = readFileSync(join(FORMATS, name, 'embedded', file))
    writeFileSync(join(DATA_DIR, file.replace(/\.gz$/, '')), file.endsWith('.gz') ? gunzipSync(bytes) : bytes)
  }
  return { ...readJson(name, 'embedded.expected.json'), settings: { DATA_DIR } }
}

export async function redisFor(t: Test, store: 'redis' | 'cluster'): Promise<RedisUnderTest> {
  const server = await during(t, store === 'cluster' ? startCluster() : startRedis())
  const nodes = server.nodes ?? [server]
  for (const node of nodes) await createUser(node, 'toolhook')
  const router = server.nodes && new Cluster([{ host: '127.0.0.1', port: nodes[0].port }])
  t.teardown(() => router?.disconnect())
  return {
    nodes,
    async load(name) {
      for (const node of nodes) await node.command('FLUSHALL')
      for (const [command, ...args] of readJson(name, `${store}.json`))
        await (router ? router.call(command.toLowerCase(), ...args) : server.command(command, ...args))
      const settings = { ...server.settings, REDIS_URL: urlFor(nodes[0], 'toolhook') }
      return { ...readJson(name, `${store}.expected.json`), settings }
    },
  }
}

/** Starts the service on a recording, with the clock as it was then. */
export async function startOn(t: Test, { settings, recordedAt }: Recording, more: Settings = {}) {
  const clock = controlClock(t)
  clock.set(recordedAt)
  return Object.assign(await during(t, startInProcess({ ...settings, ...more })), { clock })
}

/** A later release may add fields, but no item to a list. */
function withFieldsOf(recorded, found) {
  if (Array.isArray(found)) return found.map((item, n) => withFieldsOf(recorded?.[n], item))
  if (!isRecord(recorded) || !isRecord(found)) return found
  return Object.fromEntries(Object.keys(recorded).map((key) => [key, withFieldsOf(recorded[key], found[key])]))
}

/** Waits for the migration. */
export async function assertWhole(t: Test, { api, app }: InProcessService, { contents }: Recording): Promise<void> {
  await app.migrator.untilDone()
  // Format 1 gave percentiles within 10%. Once its calls are migrated, each tool's is the very time of its one call.
  for (const tool of contents.stats.tools) {
    const call = contents.calls.find(({ toolName, executionTimeMs }) => toolName === tool.toolName && executionTimeMs)
    tool.p50Ms = tool.p95Ms = Number(call.executionTimeMs)
  }
  t.strictSame(withFieldsOf(contents, await contentsOf(api)), contents, 'it shows all that it showed')
  const { byTool, total } = await api.stats()
  t.equal(
    byTool.reduce((sum, tool) => sum + tool.total, 0),
    total,
    'the new tallies count every call',
  )
  const records = (await Array.fromAsync(eachRecord(app.database))).flat()
  const calls = records.filter(([id]) => id.startsWith(CALL.letter)).map((record) => CALL.decode(...record))
  t.strictSame(new Set(calls.map(({ format }) => format)), new Set([FORMAT_VERSION]), 'each call is migrated')
}
