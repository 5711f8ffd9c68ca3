import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { memoryBudget } from '../../src/store/embedded/budget.ts'
import { startRedis } from '../fixtures/redis.ts'
import { launchService, spawnService } from '../fixtures/service.ts'
import { during, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { scrape } from '../telemetry/scrape.ts'
import { assertRefuses, missingFrom, recordMany } from './outage.ts'

const MiB = 2 ** 20
const COMPACTION_STEPS = 7

const bulkyCall = () => serverCall({ argumentsJson: { text: 'x'.repeat(10_000) } })
const metric = async ({ api }, name) => (await scrape(api))[name]

/** Grows the journal and leaves the store as it was. */
async function churn({ api }) {
  await api.deliver('x'.repeat(MiB / 2))
  for (const { id } of (await api.read('/v1/quarantine')).deliveries)
    await api.request('DELETE', `/v1/quarantine/${id}`)
}

t.test('compaction bounds the journal', async (t) => {
  const service = await during(t, launchService())
  const { DATA_DIR } = service.settings
  const sizeOf = (name) => statSync(join(DATA_DIR, name), { throwIfNoEntry: false })?.size ?? 0
  const keys = await recordMany(service, 50)
  let largest = 0
  for (let written = 0; written < 30 * MiB; written += MiB / 2) {
    await churn(service)
    const size = readdirSync(DATA_DIR).reduce((sum, name) => sum + sizeOf(name), 0)
    largest = Math.max(largest, size)
  }
  t.ok(largest < 10 * MiB, `it took at most ${largest} bytes`)
  await service.restart()
  t.strictSame(await missingFrom(service, keys), [])
})

t.test('kill -9 at each step of a compaction loses nothing', async (t) => {
  const service = await during(t, launchService())
  const NODE_OPTIONS = `--import=${new URL('crash-at-step.js', import.meta.url)}`
  const acknowledged = []
  async function converse() {
    const call = serverCall()
    const expected = { key: await service.api.record(started(call)), argumentsJson: call.argumentsJson }
    acknowledged.push(expected)
    await service.api.record(completed(call, { of: call.id }))
    expected.resultJson = { of: call.id }
  }
  async function untilItDies(work) {
    for (let n = 0; n < 2000; n++) await work(service)
  }

  for (let step = 1; step <= COMPACTION_STEPS; step++) {
    await service.restart({ NODE_OPTIONS, CRASH_AT_STEP: String(step) })
    await Promise.allSettled([churn, converse, converse].map(untilItDies))
    await until(`it has died at step ${step}`, () => !service.isRunning)
    t.equal((await service.exited).signal, 'SIGKILL')
  }
  await service.restart({ CRASH_AT_STEP: '' })
  const kept = new Map((await service.api.calls()).map((call) => [call.key, call]))
  t.ok(acknowledged.length > COMPACTION_STEPS)
  t.has(
    acknowledged.map(({ key }) => kept.get(key)),
    acknowledged,
  )
})

t.test('MEMORY_BUDGET', async (t) => {
  const platform = await during(t, Platform.start())
  const service = await during(t, launchService({ MEMORY_BUDGET: '512kB', ...platform.settings }))
  const { api } = service
  const open = [bulkyCall()]
  const openKeys = [await api.record(started(open[0]))]

  await t.test('evicts the oldest finished calls, and counts them', async (t) => {
    const finished = []
    while (finished.length < 100) finished.push(await api.record(completed(bulkyCall())))
    const evicted = await missingFrom(service, [...openKeys, ...finished])
    t.ok(evicted.length > 40 && evicted.length < 80, `${evicted.length} went`)
    t.strictSame(evicted, finished.slice(0, evicted.length))
    t.equal(await metric(service, 'evicted_calls_total'), evicted.length)
    t.ok((await metric(service, 'store_full_ratio')) <= 1)
  })

  await t.test('gives 503 when only open work is left', async (t) => {
    while (open.length < 100 && (await api.isReady())) {
      open.push(bulkyCall())
      openKeys.push(await api.record(started(open.at(-1))))
    }
    await assertRefuses(t, service, /MEMORY_BUDGET/)
    t.strictSame((await api.calls()).map(({ key }) => key).reverse(), openKeys)
  })

  await t.test('still forwards the result of an open call', async (t) => {
    void platform.awaitResult(open[0])
    t.equal((await api.submit(submissionFor(open[0], { ok: true }))).status, 200)
  })

  await t.test('still lets open calls end, which makes room', async (t) => {
    for (const call of open) await api.record(completed(call))
    t.ok(await api.isReady())
    t.equal((await api.deliver(started(bulkyCall()))).status, 200)
  })

  await t.test('is refused when Node could not hold it', async (t) => {
    const other = await during(t, spawnService({ MEMORY_BUDGET: '1GB', NODE_OPTIONS: '--max-old-space-size=256' }))
    t.equal((await other.exited).code, 1)
    t.match(other.stderr, /MEMORY_BUDGET.*--max-old-space-size/)
  })

  await t.test('fits a container by default, and is refused when it does not', async (t) => {
    t.capture(process, 'constrainedMemory', () => 512 * MiB)
    t.equal(memoryBudget(undefined), 176 * MiB)
    t.throws(() => memoryBudget(600 * MiB), /MEMORY_BUDGET.*512 MiB/)
  })
})

/** Makes every sort of record and index entry that RETENTION has to remove, and waits until it has. */
async function fillAndExpire(t, settings) {
  const platform = await during(t, Platform.start())
  const service = await during(t, launchService({ ...settings, ...platform.settings, RETENTION: '1s' }))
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
  await until('the calls have gone', async () => (await api.stats()).total === 0)
  t.strictSame((await api.stats()).tools, [])
  return service
}

t.test('retention', async (t) => {
  t.jobs = 2
  t.test('leaves the embedded store empty', async (t) => {
    const service = await fillAndExpire(t, {})
    await t.resolves(until('nothing is held', async () => (await metric(service, 'store_used_bytes')) === 0))
  })
  testWithRedis(t, 'leaves Redis with its format and an empty log of changes', async (t) => {
    const redis = await during(t, startRedis())
    await fillAndExpire(t, redis.settings)
    await until('the changes are forgotten', async () => (await redis.command('XLEN', 'toolhook:{ma}:changes')) === 0)
    t.strictSame((await redis.command('KEYS', '*')).sort(), ['toolhook:{ma}:changes', 'toolhook:{ma}:meta'])
  })
})
