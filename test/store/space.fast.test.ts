import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { DAY, MIB } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startRedis } from '../fixtures/redis.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during, testWithRedis } from '../fixtures/suites.ts'
import { assertRefuses, missingFrom, newEvent } from './outage.ts'

t.test('in memory, a full MEMORY_BUDGET', async (t) => {
  const [clock, filesBefore] = [controlClock(t), readdirSync('.')]
  const platform = await during(t, Platform.start())
  const service = await during(t, startInProcess({ MEMORY_BUDGET: '1MiB', ...platform.settings }))
  const { api } = service
  const [open, keys] = [[], []]
  while (open.length < 200 && (await api.isReady())) {
    open.push(clientCall({ argumentsJson: { text: 'x'.repeat(10_000) } }))
    keys.push(await api.record(started(open.at(-1))))
  }

  await t.test('refuses new calls, and drops none', async (t) => {
    t.ok(keys.length > 60 && keys.length < 105, `${keys.length} were taken`)
    await assertRefuses(t, service, /MEMORY_BUDGET is full/)
    t.strictSame(await missingFrom(service, keys), [])
    t.strictSame(readdirSync('.'), filesBefore, 'and it has made no file')
  })

  await t.test('lets every open call end', async (t) => {
    void platform.awaitResult(open[0])
    t.equal((await api.submit(submissionFor(open[0], { ok: true }))).status, 200)
    for (const call of open) await api.record(completed(call))
    t.match((await api.stats()).byStatus, { COMPLETED: open.length })
  })

  await t.test('bounds what those may add, and still knows a duplicate', async (t) => {
    const conflict = (n) => completed(open[n], { text: 'y'.repeat(MIB) })
    const [first, second] = [conflict(0), conflict(1)]
    await api.record(first)
    t.equal((await api.deliver(second)).status, 503)
    t.match((await api.deliver(first)).body, { outcome: 'duplicate' })
  })

  await t.test('empties by retention', async (t) => {
    clock.advance(8 * DAY)
    await service.sweep()
    t.equal((await api.deliver(newEvent())).status, 200)
  })
})

t.test('MEMORY_BUDGET fits a container by default, and is refused when it does not', async (t) => {
  t.capture(process, 'constrainedMemory', () => 512 * MIB)
  t.equal((await during(t, startInProcess())).app.database.store.usage().limitBytes, 128 * MIB)
  await t.rejects(startInProcess({ MEMORY_BUDGET: '300MiB' }), /MEMORY_BUDGET.*512 MiB/)
})

/** Makes every sort of record and index entry that RETENTION has to remove, and waits until it has. */
async function fillAndExpire(t, settings) {
  const platform = await during(t, Platform.start())
  const clock = controlClock(t)
  const service = await during(t, startInProcess({ ...settings, ...platform.settings }))
  const { api } = service
  const [reused, homeless, answered] = [serverCall(), serverCall({ conversationKey: undefined }), clientCall()]
  void platform.awaitResult(answered)
  const deliveries = [
    ...[1, 2, 3].map((n) => started({ ...reused, argumentsJson: { n } })),
    ...[1, 2].map((n) => completed({ ...reused, argumentsJson: { n: 1 } }, { n })),
    ...[started(homeless), started(homeless), started(answered)],
    approvalRequired(serverCall({ name: 'naïve tool', runId: undefined }), new Date(Date.now() + 500)),
  ]
  for (const delivery of deliveries) await api.record(delivery)
  t.equal((await api.submit(submissionFor(answered, { ok: true }))).status, 200)
  t.equal((await api.submit(submissionFor(clientCall(), { ok: true }))).status, 410)
  // Marking a call as overdue is a change, from which RETENTION counts.
  for (let round = 0; round < 2; round++) {
    clock.advance(8 * DAY)
    await service.sweep()
  }
  t.equal((await api.stats()).total, 0)
  t.strictSame((await api.stats()).tools, [])
  return service
}

t.test('retention leaves the embedded store empty', async (t) => {
  const service = await fillAndExpire(t, { DATA_DIR: scratchDir() })
  await service.stop()
  using sql = new DatabaseSync(join(service.settings.DATA_DIR, 'toolhook.db'))
  for (const table of ['records', 'parts', 'entries', 'lookups', 'new_lookups', 'tallies'])
    t.same(sql.prepare(`SELECT * FROM ${table}`).all(), [], table)
})

testWithRedis(t, 'retention leaves Redis with its format and an empty log of changes', async (t) => {
  const redis = await during(t, startRedis())
  await fillAndExpire(t, redis.settings)
  t.equal(await redis.command('XLEN', 'toolhook:{ma}:changes'), 0)
  t.strictSame((await redis.command('KEYS', '*')).sort(), ['toolhook:{ma}:changes', 'toolhook:{ma}:meta'])
})
