import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startRedis } from '../fixtures/redis.ts'
import { during, testNeeding, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { PROMTOOL, scrape } from './scrape.ts'

const secondsAgo = (seconds: number, now = Date.now()): Date => new Date(now - seconds * 1000)
const namesIn = (text: string): string[] => [...new Set(text.match(/(?<![\w:])toolhook_\w+/g))].sort()
const readText = (path: string): string => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')

testOnBothStores(t, 'after known traffic', async (t, store) => {
  const platform = await during(t, Platform.start())
  const { api } = await during(t, startInProcess({ ...store.fleeting(), ...platform.settings, MAX_BODY_BYTES: '4096' }))

  await t.test('deliveries are counted by answer, and calls once each', async (t) => {
    const call = serverCall({ name: 'search' })
    for (const delivery of [started(call), started(call), completed(call), completed(call, { other: 1 })])
      await api.record(delivery)
    await api.deliver({ eventType: 'llm.generation_started' })
    await api.deliver('{"toolCall":')
    await api.deliver(started(call), { 'webhook-signature': 'v1,AAAA' })
    await api.deliver(started(call), { 'content-encoding': 'compress' })
    await api.deliver(' '.repeat(4097))
    const figures = await scrape(api)
    t.has(figures, {
      'deliveries_total{outcome="recorded"}': 2,
      'deliveries_total{outcome="duplicate"}': 1,
      'deliveries_total{outcome="conflict"}': 1,
      'deliveries_total{outcome="ignored"}': 1,
      'deliveries_total{outcome="invalid_event"}': 1,
      'deliveries_total{outcome="invalid_signature"}': 1,
      'deliveries_total{outcome="unsupported_encoding"}': 1,
      'deliveries_total{outcome="body_too_large"}': 1,
      'deliveries_total{outcome="overloaded"}': 0,
      'calls_total{status="EXECUTING",tool="search"}': 1,
      'calls_total{status="COMPLETED",tool="search"}': 1,
      'calls_total{status="FAILED",tool="search"}': 0,
      'tool_duration_seconds_sum{tool="search"}': 0.24,
      'tool_duration_seconds_bucket{le="0.05",tool="search"}': 0,
      'tool_duration_seconds_bucket{le="0.25",tool="search"}': 1,
      'tool_duration_seconds_bucket{le="+Inf",tool="search"}': 1,
      ingest_duration_seconds_count: 5,
      retained_calls: 1,
      quarantined_deliveries: 1,
      store_up: 1,
      store_writable: 1,
    })
    for (const name of ['commit_duration_seconds_count', 'quarantine_full_ratio']) t.ok(figures[name] > 0, name)
    await until('the store has a size', async () => (await scrape(api)).store_used_bytes > 0)
  })

  await t.test('a time on a bound counts below it, and one past the last only in +Inf', async (t) => {
    for (const executionTimeMs of [50, 51, 300_001])
      await api.record(ended(serverCall({ name: 'bounds' }), { status: 'FAILED', executionTimeMs }))
    const figures = await scrape(api)
    const within = (le) => figures[`tool_duration_seconds_bucket{le="${le}",tool="bounds"}`]
    t.strictSame(['0.05', '0.25', '300', '+Inf'].map(within), [1, 2, 2, 3])
    t.equal(figures['tool_duration_seconds_count{tool="bounds"}'], 3)
  })

  await t.test('a negative execution time is left out', async (t) => {
    await api.record(ended(serverCall({ name: 'skewed' }), { status: 'FAILED', executionTimeMs: -5 }))
    const figures = await scrape(api)
    t.equal(figures['calls_total{status="FAILED",tool="skewed"}'], 1)
    t.equal(figures['tool_duration_seconds_count{tool="skewed"}'], undefined)
  })

  await t.test('an approval is open, then overdue, then timed without its execution', async (t) => {
    const [call, now] = [serverCall(), Date.now()]
    await api.record(approvalRequired(call, secondsAgo(1, now), secondsAgo(30, now)))
    await until('it is overdue', async () => (await scrape(api)).overdue_calls === 1)
    t.has(await scrape(api), { 'open_calls{status="REQUIRES_CONFIRMATION"}': 1, 'open_calls{status="EXECUTING"}': 0 })
    await api.record(ended(call, { status: 'COMPLETED', executionTimeMs: 2000 }, new Date(now)))
    t.has(await scrape(api), {
      'open_calls{status="REQUIRES_CONFIRMATION"}': 0,
      overdue_calls: 0,
      approval_open_seconds_count: 1,
      approval_open_seconds_sum: 28,
    })
  })

  await t.test('a result is queued through an outage, and counted once delivered', async (t) => {
    const call = clientCall()
    platform.awaitResult(call)
    platform.misbehave({ status: 503 })
    await api.record(started(call))
    await api.submit(submissionFor(call, { ok: true }))
    t.has(await scrape(api), { queued_results: 1 })
    await until('it has an age', async () => (await scrape(api)).oldest_queued_result_age_seconds > 0)
    platform.recover()
    await until('it is counted', async () => (await scrape(api))['results_total{state="delivered"}'] === 1)
    t.has(await scrape(api), { queued_results: 0, oldest_queued_result_age_seconds: 0 })
  })

  await t.test('streams are counted while they are open', async (t) => {
    const stream = await api.stream()
    t.has(await scrape(api), { open_streams: 1 })
    await stream.close()
    await until('it is gone', async () => (await scrape(api)).open_streams === 0)
  })
})

t.test('the tool label takes 200 values, and loses no call', async (t) => {
  const { api } = await during(t, startInProcess())
  await api.record(completed(serverCall({ name: 'x'.repeat(129) })))
  await Promise.all(Array.from({ length: 250 }, (_, n) => api.record(completed(serverCall({ name: `tool_${n}` })))))
  const figures = await scrape(api)
  for (const start of ['calls_total{status="COMPLETED"', 'tool_duration_seconds_count{'])
    t.equal(Object.keys(figures).filter((series) => series.startsWith(start)).length, 200, start)
  t.equal(figures['calls_total{status="COMPLETED",tool="(other)"}'], 251 - 199)
  t.notMatch(Object.keys(figures).join(), 'xxxx', 'a very long name is no label')
})

testWithRedis(t, "while the store is down, its figures are left out and the replica's remain", async (t) => {
  const redis = await during(t, startRedis())
  const { api } = await during(t, startInProcess(redis.settings))
  await api.record(started(serverCall()))
  await redis.close()
  await api.deliver(started(serverCall()))
  const figures = await scrape(api)
  t.has(figures, { store_up: 0, store_writable: 0, 'deliveries_total{outcome="store_unavailable"}': 1 })
  t.equal(figures.retained_calls, undefined)
})

t.test('the docs name every metric, and the alerts no other', async (t) => {
  const { api } = await during(t, startInProcess())
  const served = namesIn((await api.get('/metrics')).text.match(/^# TYPE .*/gm).join('\n'))
  t.strictSame(namesIn(readText('docs/monitoring.md')), served)
  const alerted = namesIn(readText('deploy/prometheus/alerts.yaml').replaceAll('_bucket', ''))
  t.strictSame(
    served.filter((name) => alerted.includes(name)),
    alerted,
  )
})

testNeeding(t, PROMTOOL, 'promtool accepts /metrics, whatever tools are called', async (t) => {
  const { api } = await during(t, startInProcess())
  for (const name of ['plain', 'a"b\\c\nd', 'half \ud800', 'half \ud801', '', '(other)', 'a,status:b', '工具'])
    await api.record(completed(serverCall({ name })))
  const { text } = await api.get('/metrics')
  const { status, stderr } = spawnSync('promtool', ['check', 'metrics'], { input: text, encoding: 'utf8' })
  t.strictSame({ status, stderr }, { status: 0, stderr: '' })
  const series = text.match(/^toolhook_.*(?= \S+$)/gm)
  t.equal(new Set(series).size, series.length, 'no series comes twice')
})
