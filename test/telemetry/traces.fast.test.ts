import t, { type Test } from 'tap'
import { clientCall, serverCall } from '../../src/simulator/calls.ts'
import { completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import type { Settings } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'

/** OTLP leaves out a status that has this code. */
const UNSET = 0
const JSON_PROTOCOL = { OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' }

async function traced(t: Test, settings: Settings = {}) {
  const collector = await during(t, startPeer())
  const variables = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, ...settings }
  // The SDK reads its own variables from the environment.
  Object.assign(process.env, variables)
  t.teardown(() => {
    for (const name of Object.keys(variables)) delete process.env[name]
  })
  const service = await during(t, startInProcess(variables))
  return { collector, service, api: service.api }
}

const flat = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue]))
const nanoseconds = (time: string): string => `${Date.parse(time)}000000`

function spansIn({ requests }) {
  return requests
    .flatMap(({ body }) => body.resourceSpans)
    .flatMap(({ resource, scopeSpans }) =>
      scopeSpans
        .flatMap(({ spans }) => spans)
        .map((span) => ({ ...span, attributes: flat(span.attributes), resource: flat(resource.attributes) })),
    )
}

t.test("a handler's traceparent names the span that its call gets", async (t) => {
  const [platform, handler] = [await during(t, Platform.start()), await during(t, startPeer())]
  for (const [sampler, flags] of [
    ['always_on', '01'],
    ['always_off', '00'],
  ])
    await t.test(sampler, async (t) => {
      const tools = { ...platform.settings, TOOL_HANDLERS: `*=${handler.url}` }
      const { collector, service, api } = await traced(t, { ...JSON_PROTOCOL, ...tools, OTEL_TRACES_SAMPLER: sampler })
      const call = clientCall()
      await Promise.all([platform.awaitResult(call), api.record(started(call))])
      await api.record(completed(call))
      await service.stop()
      const [, ids, sent] = /^00-([\da-f]{32}-[\da-f]{16})-(\d\d)$/.exec(handler.requests.at(-1).headers.traceparent)
      const spans = spansIn(collector).map(({ traceId, spanId }) => `${traceId}-${spanId}`)
      t.strictSame([sent, spans], [flags, flags === '01' ? [ids] : []])
    })
})

t.test('one span for each finished call, sent by the time of shutdown', async (t) => {
  const { collector, service, api } = await traced(t, { ...JSON_PROTOCOL, OTEL_SERVICE_NAME: 'hooks' })
  const [start, end] = ['2026-09-16T12:00:00Z', '2026-09-16T12:00:03Z']
  const call = serverCall({ name: 'search', argumentsJson: { query: 'private-argument' } })
  const ending = ended(call, { status: 'COMPLETED', resultJson: { found: 'private-result' } }, new Date(end))
  const key = await api.record(started(call, new Date(start)))
  await api.record(ending)
  await api.record(ending)
  await api.record(started(serverCall({ name: 'still_running' })))
  for (const status of ['FAILED', 'TIMED_OUT', 'CANCELLED'] as const) {
    const outcome = { status, endReason: 'private-reason', executionTimeMs: 3000 }
    await api.record(ended(serverCall({ name: status }), outcome, new Date(end)))
  }
  await api.record(ended(serverCall({ name: `\ud800${'x'.repeat(999)}` }), { status: 'COMPLETED' }, new Date(-1000)))
  await service.stop()

  const spans = spansIn(collector)
  const [search, failed, timedOut, cancelled, odd] = spans
  const times = { startTimeUnixNano: nanoseconds(start), endTimeUnixNano: nanoseconds(end) }
  t.equal(spans.length, 5, 'none for a duplicate, or for an open call')
  t.has(search, { name: 'execute_tool search', ...times, resource: { 'service.name': 'hooks' } })
  t.strictSame(search.attributes, {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'search',
    'gen_ai.tool.call.id': call.id,
    'gen_ai.conversation.id': call.conversationKey,
    'toolhook.call.key': key,
    'toolhook.call.status': 'COMPLETED',
    'toolhook.run.id': call.runId,
  })
  t.has(failed, times, 'with no first event, the execution time gives the start')
  t.strictSame(
    [search, failed, timedOut, cancelled].map(({ status, attributes }) => [
      status.code ?? UNSET,
      attributes['error.type'],
    ]),
    [
      [UNSET, undefined],
      [2, 'FAILED'],
      [2, 'TIMED_OUT'],
      [UNSET, undefined],
    ],
  )
  t.equal(odd.attributes['gen_ai.tool.name'], `\ufffd${'x'.repeat(255)}`, 'text is clipped and well formed')
  t.match(odd.endTimeUnixNano, /^\d{19}$/, 'a time before 1970 gives way to the time of receipt')
  t.notMatch(collector.requests.map(({ text }) => text).join(), 'private-', 'no argument, result or reason')
})

t.test('protobuf by default, with the standard headers', async (t) => {
  const { collector, api } = await traced(t, { OTEL_EXPORTER_OTLP_HEADERS: 'x-team=a', OTEL_BSP_SCHEDULE_DELAY: '10' })
  await api.record(completed(serverCall({ name: 'search' })))
  const [{ path, headers, text }] = await collector.received()
  t.equal(path, '/v1/traces')
  t.has(headers, { 'content-type': 'application/x-protobuf', 'x-team': 'a' })
  t.match(text, 'execute_tool search')
})

t.test('the sampler decides which calls make a span', async (t) => {
  const sampler = { OTEL_TRACES_SAMPLER: 'traceidratio', OTEL_TRACES_SAMPLER_ARG: '0.5' }
  const { collector, service, api } = await traced(t, { ...JSON_PROTOCOL, ...sampler })
  await Promise.all(Array.from({ length: 200 }, () => api.record(completed(serverCall()))))
  await service.stop()
  // Trace ids are random. These bounds are seven standard deviations out.
  const { length } = spansIn(collector)
  t.ok(length > 50 && length < 150, `${length} of 200`)
})

t.test('the batch and span limits apply', async (t) => {
  const { collector, api } = await traced(t, {
    ...JSON_PROTOCOL,
    OTEL_BSP_SCHEDULE_DELAY: '3600000',
    OTEL_BSP_MAX_EXPORT_BATCH_SIZE: '2',
    OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT: '2',
    OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: '4',
  })
  for (const name of ['first', 'second', 'third']) await api.record(completed(serverCall({ name })))
  await collector.received()
  t.strictSame(
    spansIn(collector).map(({ attributes }) => Object.values(attributes)),
    [
      ['exec', 'firs'],
      ['exec', 'seco'],
    ],
  )
})
