import * as fs from 'node:fs'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import t from 'tap'
import { readBackup, writeBackup } from '../../src/backup/file.ts'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { MIB } from '../../src/support/units.ts'
import { createUser, urlFor } from '../fixtures/acl.ts'
import { startCluster } from '../fixtures/cluster.ts'
import { crashingAt } from '../fixtures/crash.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { AT_WORK, assertWhole, loadEmbedded, redisFor, startOn } from '../migrations/recordings.ts'
import { contentsOf } from '../store/formats/contents.ts'
import { newEvent } from '../store/outage.ts'
import { downloadBackup, fileWith, newFile, startFilled, toolhook } from './fixtures.ts'

const DONE = { code: 0 }

testWithRedis(t, "a deployment moves to a Cluster and back, as the docs' user", async (t) => {
  const cluster = await during(t, startCluster())
  for (const node of cluster.nodes) await createUser(node, 'toolhook')
  const onCluster = { ...cluster.settings, REDIS_URL: urlFor(cluster.nodes[0], 'toolhook') }
  let service = await startFilled(t, { DATA_DIR: scratchDir() }, 20)
  const file = newFile()
  t.match(await toolhook(service.settings, 'backup', '--local', file), { code: 1, stderr: /in use/ })

  for (const [n, settings] of [onCluster, { DATA_DIR: scratchDir() }].entries()) {
    const before = await contentsOf(service.api)
    await service.stop()
    t.match(await toolhook(service.settings, 'backup', '--local', file), DONE)
    const told = new RegExp(
      `^Restored ${before.calls.length} calls, as they were at 20.*\nLater events, decisions and erasures`,
    )
    t.match(await toolhook(settings, 'restore', file), { code: 0, stdout: told })
    service = await during(t, startInProcess(settings))
    const { api } = service
    t.strictSame(await contentsOf(api), before)

    const reused = before.calls.filter(({ toolCallId }) => toolCallId === 'call_0')
    for (const { key, events } of reused)
      t.match((await api.deliver(events[0].body)).body, { outcome: 'duplicate', callKey: key })
    const next = await api.record(
      started(serverCall({ conversationKey: 'long', id: 'call_0', argumentsJson: { move: n } })),
    )
    t.strictSame(
      (await api.calls({ conversationKey: 'long' })).map(({ key }) => key),
      [next, ...reused.map(({ key }) => key)],
    )
  }
  for (const node of cluster.nodes) t.strictSame(await node.command('ACL', 'LOG'), [])
})

testOnBothStores(t, 'toolhook restore', async (t, store) => {
  const source = await startFilled(t, {}, 600)
  const whole = await downloadBackup(source)
  const file = fileWith(whole)
  const summaryOf = async ({ api }) => [await api.calls(), await api.read('/v1/quarantine'), (await api.stats()).tools]
  const settings = store.fresh()

  await t.test('refuses a damaged file, before it opens the store', async (t) => {
    const spoilt = fileWith(String(whole).replace('9007199254740993', '9007199254740992'))
    t.match(await toolhook(settings, 'restore', spoilt), { code: 1, stderr: /toolhook.backup is damaged/ })
    if (settings.DATA_DIR) t.strictSame(fs.readdirSync(settings.DATA_DIR), [])
  })

  await t.test('that is killed leaves a store which only another restore accepts', async (t) => {
    t.match(await toolhook(crashingAt(8, settings), 'restore', file), { signal: 'SIGKILL' })
    const refusal = /a restore into this store did not finish: run toolhook restore again/
    await t.rejects(startInProcess(settings), refusal)
    t.match(await toolhook(settings, 'backup', '--local', newFile()), { code: 1, stderr: refusal })
    const other = await startFilled(t, {})
    t.match(await toolhook(settings, 'restore', fileWith(await downloadBackup(other))), DONE)
    t.strictSame(await summaryOf(await during(t, startInProcess(settings))), await summaryOf(other))
  })

  await t.test('refuses a store that holds calls', async (t) => {
    t.match(await toolhook(settings, 'restore', file), { code: 1, stderr: /holds calls .* has changed nothing/ })
    t.equal((await (await during(t, startInProcess(settings))).api.stats()).total, 4)
  })

  await t.test('takes a record that comes twice once', async (t) => {
    const records = await Array.fromAsync(readBackup([whole], () => {}))
    const twice = Buffer.concat(await Array.fromAsync(writeBackup([records.toReversed(), records])))
    const empty = store.fresh()
    t.match(await toolhook(empty, 'restore', fileWith(twice)), DONE)
    const restored = await during(t, startInProcess(empty))
    t.strictSame(await summaryOf(restored), await summaryOf(source))
    t.equal(await restored.app.quarantine.bytes(), await source.app.quarantine.bytes())
  })
})

testWithRedis(t, 'a store of format 1', async (t) => {
  const file = fileWith(await downloadBackup(await startFilled(t, {})))
  const [journal, { nodes, load }] = [loadEmbedded(AT_WORK), await redisFor(t, 'redis')]
  const keys = await load(AT_WORK)

  await t.test('is not taken from its release by a restore that it refuses', async (t) => {
    const state = async () => [
      fs.readdirSync(journal.settings.DATA_DIR),
      await nodes[0].command('HGETALL', 'toolhook:{ma}:meta'),
    ]
    const before = await state()
    for (const { settings } of [journal, keys])
      t.match(await toolhook(settings, 'restore', file), { code: 1, stderr: /has changed nothing/ })
    t.strictSame(await state(), before)
  })

  await t.test('is migrated by a local backup', async (t) => {
    const settings = { DATA_DIR: scratchDir() }
    t.match(await toolhook(keys.settings, 'backup', '--local', file), DONE)
    t.match(await toolhook(settings, 'restore', file), DONE)
    await assertWhole(t, await startOn(t, { ...keys, settings }), keys)
  })
})

t.test('a backup of twice the heap is restored, and taken again', async (t) => {
  const source = await during(t, startInProcess())
  await source.api.record(newEvent(MIB))
  const records = await Array.fromAsync(readBackup([await downloadBackup(source)], () => {}))
  const [id, content] = records.find(([id]) => id.startsWith('c'))
  const loads = Array.from({ length: 128 }, (_, n) => [[id.slice(0, -3) + String(n).padStart(3, '0'), content]])
  const [file, again] = [newFile(), newFile()]
  await pipeline(writeBackup(loads), fs.createWriteStream(file))

  const NODE_OPTIONS = '--max-old-space-size=64 --import=data:text/javascript,process.stderr.isTTY=true'
  const settings = { DATA_DIR: join(scratchDir(), 'data'), NODE_OPTIONS }
  const stderr = /\rRestoring: [\d.]+ MiB, \d+%/
  t.match(await toolhook(settings, 'restore', file), { code: 0, stdout: /Restored 128 calls/, stderr })
  t.match(await toolhook(settings, 'backup', '--local', again), DONE)
  t.ok(fs.statSync(again).size >= fs.statSync(file).size)
})
