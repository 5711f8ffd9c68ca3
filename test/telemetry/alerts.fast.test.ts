// Each rule is proved on what /metrics really gave, before and after the trouble, stretched over an hour of scrapes.
import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { MINUTE } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import { startRedis } from '../fixtures/redis.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during, testNeeding, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { PROMTOOL, scrape } from './scrape.ts'

const RULES = resolve(import.meta.dirname, '../../deploy/prometheus/alerts.yaml')
const STARTED = 'process_start_time_seconds{}'
const LONG_AGO = -3600
const MINUTES = 25
const proved = new Set()

/** The values of one scrape, by series, with `up` as Prometheus adds it. */
async function scrapeAll({ api }, startedAtMinute = LONG_AGO) {
  const { status, text } = await api.get('/metrics').catch(() => ({}))
  if (status !== 200) return { 'up{}': 0 }
  const lines = text.matchAll(/^(toolhook_\w+|process_start_time_seconds)(\{.*\})? (\S+)$/gm)
  const values = Object.fromEntries(Array.from(lines, ([, name, labels = '{}', value]) => [name + labels, +value]))
  return { ...values, [STARTED]: values[STARTED] && startedAtMinute * 60, 'up{}': 1 }
}

const steady = (values) => Array.from({ length: MINUTES }, () => values)

/** As if what happened between two scrapes went on happening every minute. */
function goingOn(first, second) {
  const at = (minute, series, value) =>
    /_(total|bucket|count|sum)\{/.test(series) ? value + (value - (first[series] ?? 0)) * minute : value
  return steady(second).map((values, minute) =>
    Object.fromEntries(Object.entries(values).map(([series, value]) => [series, at(minute, series, value)])),
  )
}

/** Asserts that just these alerts fire at some time, given a scrape for each minute. */
function assertFires(t, names, scrapes, message = names.join() || 'none') {
  const test = {
    interval: '1m',
    input_series: [...new Set(scrapes.flatMap(Object.keys))].map((series) => ({
      series: series.replace('{', '{job="toolhook",instance="a",'),
      values: scrapes
        .map((values, n) => values[series] ?? (series in (scrapes[n - 1] ?? {}) ? 'stale' : '_'))
        .join(' '),
    })),
    promql_expr_test: [
      {
        expr: 'group by (alertname) (max_over_time(ALERTS{alertstate="firing"}[1d]))',
        eval_time: `${scrapes.length - 1}m`,
        exp_samples: names.map((name) => ({ labels: `{alertname="Toolhook${name}"}`, value: 1 })),
      },
    ],
  }
  const file = join(scratchDir(), 'test.json')
  writeFileSync(file, JSON.stringify({ rule_files: [RULES], evaluation_interval: '1m', tests: [test] }))
  const { status, stderr, stdout } = spawnSync('promtool', ['test', 'rules', file], { encoding: 'utf8' })
  t.equal(status, 0, message, { stdout, stderr })
  for (const name of names) proved.add(`Toolhook${name}`)
}

async function assertLasting(t, names, service, act) {
  const before = await scrapeAll(service)
  await act()
  assertFires(t, names, [...steady(before), ...goingOn(before, await scrapeAll(service))])
}

/** It must fire whether or not a scrape came between the start and the burst, and not for one that may be old. */
async function assertBurst(t, name, service, act) {
  const before = await scrapeAll(service)
  await act()
  const [after, afterStart] = [await scrapeAll(service), await scrapeAll(service, MINUTES - 0.5)]
  assertFires(t, [name], [...steady(before), ...steady(after)])
  assertFires(t, [name], [...steady({}), ...steady(afterStart)], 'before the first scrape')
  assertFires(t, [name], [...steady(after), ...steady(afterStart)], 'as many again, just after a restart')
  assertFires(t, [], [...steady({}), ...steady(after)], 'but not long before it')
}

testNeeding(t, PROMTOOL, 'alerts', async (t) => {
  await t.test('a healthy service, and then none', async (t) => {
    const service = await during(t, startInProcess())
    await assertLasting(t, [], service, () => service.api.deliver({ eventType: 'llm.generation_started' }))
    await assertLasting(t, ['Down'], service, () => service.stop())
  })

  await t.test('a wrong secret', async (t) => {
    const service = await during(t, startInProcess())
    const forged = () => service.api.deliver(started(serverCall()), { 'webhook-signature': 'v1,AAAA' })
    await assertLasting(t, ['DeliveriesRefused'], service, forged)
  })

  await t.test('unreadable deliveries', async (t) => {
    const service = await during(t, startInProcess({ QUARANTINE_MAX_BYTES: '20kB' }))
    await assertLasting(t, ['QuarantineNotEmpty', 'QuarantineFilling'], service, async () => {
      for (let n = 0; (await scrape(service.api)).quarantine_full_ratio <= 0.8; n++)
        await service.api.deliver({ toolCall: `${n}`.repeat(300) })
    })
  })

  await t.test('a result that waits, and an approval that is late', async (t) => {
    const clock = controlClock(t)
    const platform = await during(t, Platform.start())
    const service = await during(t, startInProcess(platform.settings))
    platform.misbehave({ status: 503 })
    await assertLasting(t, ['ResultsStuck', 'CallsOverdue'], service, async () => {
      await service.api.record(approvalRequired(serverCall(), inSeconds(60)))
      await service.api.submit(submissionFor(clientCall(), {}))
      clock.advance(3 * MINUTE)
      await service.sweep()
    })
  })

  await t.test("a burst of failures, which are a tool's first calls", async (t) => {
    const service = await during(t, startInProcess())
    await assertBurst(t, 'ToolFailing', service, async () => {
      for (let n = 0; n < 20; n++) await service.api.record(ended(serverCall(), { status: 'FAILED' }))
    })
  })

  await t.test('a rejected result', async (t) => {
    const platform = await during(t, Platform.start())
    const service = await during(t, startInProcess(platform.settings))
    platform.misbehave('reject')
    await assertBurst(t, 'ResultsUndelivered', service, () => service.api.submit(submissionFor(clientCall(), {})))
  })

  await t.test('a refused notification', async (t) => {
    const peer = await during(
      t,
      startPeer(() => ({ status: 404 })),
    )
    const service = await during(t, startInProcess({ NOTIFY_URL: peer.url, NOTIFY_ON: 'call.ended' }))
    await assertBurst(t, 'NotificationsDropped', service, async () => {
      await service.api.record(completed(serverCall()))
      await until('it is counted', async () => (await scrape(service.api))['notifications_total{outcome="refused"}'])
    })
  })

  await testWithRedis(t, 'a store in trouble', async (t) => {
    const redis = await during(t, startRedis())
    const service = await during(t, startInProcess(redis.settings))
    const deliver = () => service.api.deliver(completed(serverCall()))
    await assertLasting(t, ['IngestSlow'], service, () => redis.command('CLIENT', 'PAUSE', 700, 'WRITE').then(deliver))

    const healthy = steady(await scrapeAll(service))
    await redis.command('CONFIG', 'SET', 'maxmemory', 1)
    await until('it is seen to be full', async () => {
      const figures = await scrape(service.api)
      return figures.store_full_ratio > 1 && figures.store_writable === 0
    })
    const full = steady(await scrapeAll(service))
    assertFires(t, ['StoreUnwritable', 'StoreFilling'], [...healthy, ...full], 'though no delivery comes')

    await assertLasting(t, ['StoreDown', 'StoreUnwritable', 'StoreFilling', 'DeliveriesDeferred'], service, () =>
      redis.close().then(deliver),
    )
    t.strictSame(
      [...proved].sort(),
      readFileSync(RULES, 'utf8')
        .match(/(?<=alert: )\w+/g)
        .sort(),
      'that is every rule',
    )
  })
})
