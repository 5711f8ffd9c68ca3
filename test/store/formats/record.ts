// Keeps what a build writes to each store, as kill -9 leaves it: node test/store/formats/record.ts NAME
// Run it once for each format that is released, with the format's number as NAME. TOOLHOOK_BIN names another build.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { clientCall, serverCall, submissionFor } from '../../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../../src/simulator/deliveries.ts'
import type { ApiClient } from '../../fixtures/api-client.ts'
import { startCluster } from '../../fixtures/cluster.ts'
import { inSeconds } from '../../fixtures/deployment.ts'
import { type Peer, startPeer } from '../../fixtures/peer.ts'
import { type RedisServer, startRedis } from '../../fixtures/redis.ts'
import { scratchDir } from '../../fixtures/scratch-dir.ts'
import { launchService, type Settings } from '../../fixtures/service.ts'
import { contentsOf } from './contents.ts'

const directory = join(import.meta.dirname, process.argv[2])

const later = (status: number, seconds: number) => ({ status, headers: { 'retry-after': `${seconds}` }, body: {} })

/** Grows a journal until it has this file, and leaves the store as it was. */
async function churnUntil(api: ApiClient, file: string): Promise<void> {
  while (!existsSync(file)) {
    await api.deliver('x'.repeat(2 ** 19))
    const [{ id }] = (await api.read('/v1/quarantine')).deliveries
    await api.request('DELETE', `/v1/quarantine/${id}`)
  }
}

/** A journal ends up as a snapshot and two logs, since its second snapshot cannot be written. */
async function fillWithCalls(api: ApiClient, DATA_DIR: string): Promise<void> {
  const isJournal = existsSync(join(DATA_DIR, 'journal-00000001.log'))
  const [finished, homeless] = [serverCall({ name: 'Größe 東京' }), serverCall({ conversationKey: undefined })]
  const reused = [1, 2, 3].map((n) => serverCall({ conversationKey: 'long', id: 'call_0', argumentsJson: { n } }))
  for (const call of [finished, serverCall(), homeless, homeless, ...reused]) await api.record(started(call))
  await api.deliver(Buffer.from([0xff, 0xfe, 0x00]), { 'x-thread': 'kept' })
  if (isJournal) await churnUntil(api, join(DATA_DIR, 'journal-00000002.snapshot'))

  await api.record(completed(finished))
  await api.deliver('not an event')
  if (isJournal) {
    const obstacle = join(DATA_DIR, 'journal.unfinished-snapshot')
    mkdirSync(obstacle)
    await churnUntil(api, join(DATA_DIR, 'journal-00000003.log'))
    await api.record(completed(reused[1]))
    rmdirSync(obstacle)
  } else await api.record(completed(reused[1]))
  await api.record(ended(finished, { status: 'FAILED', endReason: 'a conflict' }))
}

async function fillWithWork(api: ApiClient, inbox: Peer, handler: Peer): Promise<void> {
  for (const status of [200, 400, 429]) await api.submit(submissionFor(clientCall(), { status }))
  for (const id of ['notified-in-vain', 'never-notified']) {
    await api.record(approvalRequired(serverCall({ id }), inSeconds(86_400)))
    await inbox.received(1)
  }
  for (const [n, id] of ['waiting', 'in-request', 'never-attempted'].entries()) {
    await api.record(started(clientCall({ id, name: 'refund' })))
    await handler.received(Math.min(n + 1, 2))
  }
}

async function record(store: string, settings: Settings): Promise<void> {
  const platform = await startPeer(({ body }) => later(body.results[0].resultJson.status, 600))
  const inbox = await startPeer(() => later(503, 600))
  const handler = await startPeer(({ body }) => (body.call.toolCallId === 'waiting' ? later(503, 30) : 'hang'))
  const service = await launchService({
    ...settings,
    UPSTREAM_URL: platform.url,
    UPSTREAM_API_KEY: 'any',
    NOTIFY_URL: inbox.url,
    NOTIFY_ON: 'call.approval_required',
    TOOL_HANDLERS: `refund=${handler.url}`,
    TOOL_CONCURRENCY: '1',
  })
  await fillWithCalls(service.api, service.settings.DATA_DIR)
  await fillWithWork(service.api, inbox, handler)
  const idsAt = ({ requests }: Peer) =>
    Object.fromEntries(requests.map(({ body, headers }) => [body.call.toolCallId, headers['webhook-id']]))
  const contents = await contentsOf(service.api)
  const expected = { recordedAt: Date.now(), contents, notified: idsAt(inbox), attempted: idsAt(handler) }
  writeFileSync(`${directory}/${store}.expected.json`, JSON.stringify(expected))
  await service.kill()
  await Promise.all([platform, inbox, handler].map((peer) => peer.close()))
}

async function commandsThatMake(redis: RedisServer, key: string): Promise<string[][]> {
  const read = (name, ...args) => redis.command<string[]>(name, key, ...args)
  const type = await redis.command('TYPE', key)
  if (type === 'hash') return [['HSET', key, ...(await read('HGETALL'))]]
  if (type === 'zset') return [['ZADD', key, ...(await read('ZRANGE', 0, -1)).flatMap((member) => ['0', member])]]
  return (await read('XRANGE', '-', '+')).map(([id, fields]) => ['XADD', key, id, ...fields])
}

async function recordRedis(store: string, settings: Settings, nodes: readonly RedisServer[]): Promise<void> {
  await record(store, settings)
  const commands = []
  for (const node of nodes) {
    for (const key of (await node.command<string[]>('KEYS', '*')).sort())
      commands.push(...(await commandsThatMake(node, key)))
    await node.close()
  }
  writeFileSync(`${directory}/${store}.json`, JSON.stringify(commands))
}

// It fails where NAME has been recorded already: that record must never change.
mkdirSync(directory)

const DATA_DIR = scratchDir()
await record('embedded', { DATA_DIR })
mkdirSync(`${directory}/embedded`)
for (const name of readdirSync(DATA_DIR).filter((name) => name !== 'lock' && name !== 'toolhook.reserve'))
  writeFileSync(`${directory}/embedded/${name}.gz`, gzipSync(readFileSync(join(DATA_DIR, name))))

const redis = await startRedis()
await recordRedis('redis', redis.settings, [redis])
const cluster = await startCluster()
await recordRedis('cluster', cluster.settings, cluster.nodes)
