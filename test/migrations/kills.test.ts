import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { HOUR } from '../../src/support/units.ts'
import { crashingAt } from '../fixtures/crash.ts'
import { hoursLater } from '../fixtures/deployment.ts'
import { spawnService } from '../fixtures/service.ts'
import { during, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { logged } from '../store/outage.ts'
import { AT_WORK, assertWhole, loadEmbedded, redisFor, startOn } from './recordings.ts'

const NOTICE = 'journal-00000001.log'

/** Says whether the migration had so many steps. */
async function killAt(t, step, { settings, recordedAt }) {
  const clock = hoursLater((recordedAt - Date.now()) / HOUR)
  const service = await during(t, spawnService(crashingAt(step, { ...settings, ...clock })))
  const isDone = () => logged(service, /the migration is done/).length > 0
  await until('it dies, or is done', () => !service.isRunning || isDone())
  t.equal((await service.kill()).signal, 'SIGKILL', service.stderr)
  return !isDone()
}

const journalOf = ({ settings }) => readdirSync(settings.DATA_DIR).filter((name) => name.startsWith('journal'))

// Every step of the import, and then some of those that rewrite calls.
t.test('a journal is whole after kill -9 in its migration', async (t) => {
  const filesSeen = new Set()
  for (let step = 1, isCutShort = true; isCutShort && step < 60; step += filesSeen.has(NOTICE) ? 4 : 1)
    await t.test(`step ${step}`, async (t) => {
      isCutShort = false
      const recording = loadEmbedded(AT_WORK)
      isCutShort = await killAt(t, step, recording)
      filesSeen.add(String(journalOf(recording)))
      await assertWhole(t, await startOn(t, recording), recording)
      t.strictSame(journalOf(recording), [NOTICE])
    })
  t.ok(filesSeen.size >= 6, `it left ${filesSeen.size} different sets of files`)
})

t.test('half an import is forgotten when its journal is moved aside', async (t) => {
  const recording = loadEmbedded(AT_WORK)
  await killAt(t, 4, recording)
  t.ok(journalOf(recording).includes('journal.staging'))
  for (const name of journalOf(recording))
    if (name !== 'journal.staging') rmSync(join(recording.settings.DATA_DIR, name))
  t.match(await (await startOn(t, recording)).api.stats(), { total: 0, quarantined: 0 })
  t.strictSame(journalOf(recording), [])
})

testWithRedis(t, 'a Cluster is whole after kill -9 in its migration, and the old release is shut out', async (t) => {
  const { nodes, load } = await redisFor(t, 'cluster')
  async function layouts() {
    const found = []
    for (const node of nodes)
      for (const key of await node.command('KEYS', '*:meta')) found.push(await node.command('HGET', key, 'layout'))
    return found
  }
  // The first 16 steps take a partition each, the next notes the migration, and later ones rewrite calls.
  for (const step of [9, 17, 21])
    await t.test(`step ${step}`, async (t) => {
      const recording = await load(AT_WORK)
      t.ok(await killAt(t, step, recording))
      t.equal((await layouts()).includes('format 1, partitions 16'), step === 9)
      await assertWhole(t, await startOn(t, recording), recording)
      t.strictSame(await layouts(), Array(16).fill('format 2, partitions 16'))
    })
})
