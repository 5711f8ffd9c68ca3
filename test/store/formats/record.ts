// Keeps what this build writes to each store. Run it once for each new format: node test/store/formats/record.ts
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { basename } from 'node:path'
import { clientCall, serverCall, submissionFor } from '../../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../../src/simulator/deliveries.ts'
import { serveOnLoopback } from '../../../src/simulator/loopback-server.ts'
import { FORMAT_VERSION } from '../../../src/store/contract.ts'
import type { ApiClient } from '../../fixtures/api-client.ts'
import { inSeconds } from '../../fixtures/deployment.ts'
import { type RedisServer, startRedis } from '../../fixtures/redis.ts'
import { scratchDir } from '../../fixtures/scratch-dir.ts'
import { launchService, type Settings } from '../../fixtures/service.ts'
import { contentsOf } from './contents.ts'

const directory = `${import.meta.dirname}/${FORMAT_VERSION}`

async function fill(api: ApiClient): Promise<void> {
  const [finished, homeless] = [serverCall({ name: 'Größe 東京' }), serverCall({ conversationKey: undefined })]
  const reused = [1, 2, 3].map((n) => serverCall({ conversationKey: 'long', id: 'call_0', argumentsJson: { n } }))
  const deliveries = [
    started(finished),
    completed(finished),
    ended(finished, { status: 'FAILED', endReason: 'a conflict' }),
    started(serverCall()),
    approvalRequired(serverCall(), inSeconds(86_400)),
    started(homeless),
    started(homeless),
    ...reused.map((call) => started(call)),
    completed(reused[1]),
  ]
  for (const delivery of deliveries) await api.record(delivery)
  await api.deliver('not an event')
  for (const status of [200, 400, 429]) await api.submit(submissionFor(clientCall(), { status }))
}

async function record(store: string, settings: Settings): Promise<void> {
  const platform = await serveOnLoopback(({ text }) => {
    return { status: JSON.parse(text).results[0].resultJson.status, headers: { 'retry-after': '600' }, body: {} }
  })
  const service = await launchService({ ...settings, UPSTREAM_URL: platform.url, UPSTREAM_API_KEY: 'any' })
  await fill(service.api)
  const expected = { recordedAt: Date.now(), contents: await contentsOf(service.api) }
  writeFileSync(`${directory}/${store}.expected.json`, JSON.stringify(expected))
  await service.stop()
  await platform.close()
}

async function commandsThatMake(redis: RedisServer, key: string): Promise<string[][]> {
  const read = (name, ...args) => redis.command<string[]>(name, key, ...args)
  const type = await redis.command('TYPE', key)
  if (type === 'hash') return [['HSET', key, ...(await read('HGETALL'))]]
  if (type === 'zset') return [['ZADD', key, ...(await read('ZRANGE', 0, -1)).flatMap((member) => ['0', member])]]
  return (await read('XRANGE', '-', '+')).map(([id, fields]) => ['XADD', key, id, ...fields])
}

// It fails where the format has been recorded already: that record must never change.
mkdirSync(directory)

const DATA_DIR = scratchDir()
await record('embedded', { DATA_DIR })
cpSync(DATA_DIR, `${directory}/embedded`, { recursive: true, filter: (path) => basename(path) !== 'lock' })

const redis = await startRedis()
await record('redis', redis.settings)
const keys = await redis.command<string[]>('KEYS', '*')
const commands = await Promise.all(keys.sort().map((key) => commandsThatMake(redis, key)))
writeFileSync(`${directory}/redis.json`, JSON.stringify(commands.flat()))
await redis.close()
