// Apart from traces.ts, so that deciding whether to trace does not load the SDK.
// The exporter reads its own variables, such as OTEL_EXPORTER_OTLP_HEADERS. The rest of the SDK reads none.
import type { BatchSpanProcessorOptions, SpanLimits } from '@opentelemetry/sdk-trace'
import type { Environment } from '../config/parse-settings.ts'
import { flag, httpUrl, integer, matching, oneOf, type Reader, ratio } from '../config/readers.ts'
import { messageOf, SetupError } from '../support/errors.ts'

const PROTOCOLS = ['http/protobuf', 'http/json'] as const
/** No span has a parent, so a `parentbased_` sampler does what the one that it wraps does. */
const SAMPLERS = ['always_on', 'always_off', 'traceidratio'].flatMap((name) => [name, `parentbased_${name}`])
/** About the longest that a timer can wait, in milliseconds. */
const LARGEST = 2 ** 31 - 1

const HEADERS = matching(/^(\s*[^\s,=:]+\s*=[^,]*(,|$))+$/, 'a list of name=value')

export interface TraceSettings {
  readonly protocol: (typeof PROTOCOLS)[number]
  readonly sampledRatio: number
  readonly batching: Omit<BatchSpanProcessorOptions, 'exporter'>
  readonly spanLimits: SpanLimits
}

/** Nothing where traces are off. The endpoint is checked here, as the SDK would replace a bad one with localhost. */
export function traceSettings(environment: Environment): TraceSettings | undefined {
  /** The first of these variables that is set. */
  function first<Value>(read: Reader<Value>, ...names: string[]): Value | undefined {
    for (const name of names) {
      const text = environment[`OTEL_${name}`]?.trim()
      try {
        if (text) return read(text)
      } catch (error) {
        throw new SetupError(`OTEL_${name} ${messageOf(error)}`)
      }
    }
    return undefined
  }
  const lowered: Reader<string> = (text) => text.toLowerCase()
  const from = (min: number, ...names: string[]): number | undefined => first(integer(min, LARGEST), ...names)

  if (first(flag, 'SDK_DISABLED') || first(lowered, 'TRACES_EXPORTER') === 'none') return undefined
  if (!first(httpUrl, 'EXPORTER_OTLP_TRACES_ENDPOINT', 'EXPORTER_OTLP_ENDPOINT')) return undefined
  first(matching(/\botlp\b/i, 'otlp or none'), 'TRACES_EXPORTER')
  // The exporter drops a header that it cannot read, in silence.
  for (const name of ['EXPORTER_OTLP_TRACES_HEADERS', 'EXPORTER_OTLP_HEADERS']) first(HEADERS, name)

  function sampledRatio(): number {
    const sampler = first(oneOf(SAMPLERS), 'TRACES_SAMPLER')
    if (sampler?.endsWith('traceidratio')) return first(ratio, 'TRACES_SAMPLER_ARG') ?? 1
    return sampler?.endsWith('always_off') ? 0 : 1
  }

  return {
    protocol: first(oneOf(PROTOCOLS), 'EXPORTER_OTLP_TRACES_PROTOCOL', 'EXPORTER_OTLP_PROTOCOL') ?? 'http/protobuf',
    sampledRatio: sampledRatio(),
    batching: {
      scheduledDelayMillis: from(0, 'BSP_SCHEDULE_DELAY'),
      exportTimeoutMillis: from(0, 'BSP_EXPORT_TIMEOUT'),
      maxQueueSize: from(1, 'BSP_MAX_QUEUE_SIZE'),
      maxExportBatchSize: from(1, 'BSP_MAX_EXPORT_BATCH_SIZE'),
    },
    // The other limits are for links and events, which no span has.
    spanLimits: {
      attributeCountLimit: from(0, 'SPAN_ATTRIBUTE_COUNT_LIMIT', 'ATTRIBUTE_COUNT_LIMIT'),
      attributeValueLengthLimit: from(0, 'SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT', 'ATTRIBUTE_VALUE_LENGTH_LIMIT'),
    },
  }
}
