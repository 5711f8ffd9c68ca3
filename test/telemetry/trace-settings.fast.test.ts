import t from 'tap'
import { traceSettings } from '../../src/telemetry/trace-settings.ts'

const read = (variables) => traceSettings({ OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:4318', ...variables })

t.test('each sampler is a share of the calls', async (t) => {
  for (const [sampler, argument, share] of [
    ['', '0.25', 1],
    ['always_on', 'not read', 1],
    ['always_off', '', 0],
    [' ParentBased_Always_Off ', '', 0],
    ['traceidratio', '', 1],
    ['traceidratio', '1e-3', 0.001],
    ['parentbased_traceidratio', '.25', 0.25],
  ])
    t.equal(read({ OTEL_TRACES_SAMPLER: sampler, OTEL_TRACES_SAMPLER_ARG: argument }).sampledRatio, share, sampler)
})

t.test("batches take their four variables, and a span's own limit wins over the general one", async (t) => {
  const settings = read({
    OTEL_BSP_SCHEDULE_DELAY: '1',
    OTEL_BSP_EXPORT_TIMEOUT: '2',
    OTEL_BSP_MAX_EXPORT_BATCH_SIZE: '3',
    OTEL_BSP_MAX_QUEUE_SIZE: '4',
    OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT: '5',
    OTEL_ATTRIBUTE_COUNT_LIMIT: '6',
    OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: '7',
  })
  t.has(settings, {
    batching: { scheduledDelayMillis: 1, exportTimeoutMillis: 2, maxExportBatchSize: 3, maxQueueSize: 4 },
    spanLimits: { attributeCountLimit: 5, attributeValueLengthLimit: 7 },
  })
})

t.test('a value that cannot be used is refused by name', async (t) => {
  for (const [name, value] of [
    ['OTEL_TRACES_SAMPLER_ARG', '25%'],
    ['OTEL_TRACES_SAMPLER_ARG', '25'],
    ['OTEL_BSP_SCHEDULE_DELAY', '5s'],
    ['OTEL_BSP_MAX_QUEUE_SIZE', '0'],
    ['OTEL_SDK_DISABLED', 'please'],
    ['OTEL_TRACES_EXPORTER', 'zipkin'],
    ['OTEL_EXPORTER_OTLP_HEADERS', 'Authorization: Basic YQ=='],
  ])
    t.throws(() => read({ OTEL_TRACES_SAMPLER: 'traceidratio', [name]: value }), new RegExp(`^${name} must be`))
})
