// One span for each finished call, under OpenTelemetry's GenAI conventions.
import { hash } from 'node:crypto'
import { type Attributes, DiagLogLevel, diag, SpanStatusCode, type Tracer } from '@opentelemetry/api'
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http'
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto'
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources'
import {
  BatchSpanProcessor,
  SamplingDecision,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from '@opentelemetry/sdk-trace'
import type { Logger } from 'pino'
import { type Call, endingOf, openingOf } from '../lifecycle/call.ts'
import type { CallEvent } from '../lifecycle/event.ts'
import type { ChangeType } from '../lifecycle/vocabulary.ts'
import { ThrottledLog } from '../support/throttled-log.ts'
import { VERSION } from '../support/version.ts'
import type { TraceSettings } from './trace-settings.ts'

const OPERATION = 'execute_tool'
const LONGEST_TEXT = 256
/** OTLP counts nanoseconds since 1970 in 64 bits. */
const LATEST_TIME_MS = 2 ** 63 / 1e6

// A collector refuses a whole batch for one value that it cannot decode, so text and times from events are made safe.
function safeText(text: string | null): string | undefined {
  return text?.slice(0, LONGEST_TEXT).toWellFormed()
}

function safeTime({ occurredAt, receivedAt }: CallEvent): number {
  return occurredAt >= 0 && occurredAt < LATEST_TIME_MS ? occurredAt : receivedAt
}

function startOf(call: Call, ending: CallEvent): number {
  const opening = openingOf(call)
  const end = safeTime(ending)
  const start = opening ? safeTime(opening) : end - Number(ending.executionTimeMs)
  return start >= 0 && start < end ? start : end
}

function attributesOf(call: Call, { status }: CallEvent): Attributes {
  return {
    'gen_ai.operation.name': OPERATION,
    'gen_ai.tool.name': safeText(call.toolName),
    'gen_ai.tool.call.id': safeText(call.toolCallId),
    'gen_ai.conversation.id': safeText(call.conversationKey),
    'error.type': status === 'FAILED' || status === 'TIMED_OUT' ? status : undefined,
    'toolhook.call.key': call.key,
    'toolhook.call.status': status,
    'toolhook.run.id': safeText(call.runId),
  }
}

/** Logs a failure by its message alone: the SDK's own report has the collector's answer, which may quote the URL. */
function loggingFailures(exporter: SpanExporter, complaints: ThrottledLog): SpanExporter {
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error) complaints.write('could not export spans', { reason: result.error.message })
        done(result)
      }),
    shutdown: () => exporter.shutdown(),
  }
}

/** They follow from the call's key, since one replica may run its tool and another hear of its end. */
function idsOf(key: string): { traceId: string; spanId: string } {
  const hex = hash('sha256', key, 'hex')
  return { traceId: hex.slice(0, 32), spanId: hex.slice(32, 48) }
}

export class Traces {
  readonly #provider: TracerProvider
  readonly #tracer: Tracer
  readonly #sampler: TraceIdRatioBasedSampler
  /** Those of the span that is being started. */
  #ids = idsOf('')

  constructor({ protocol, sampledRatio, batching, spanLimits }: TraceSettings, log: Logger) {
    const complaints = new ThrottledLog(log, 'warn')
    const warn = (reason: string): void => complaints.write('the trace SDK gave a warning', { reason })
    const ignore = (): void => {}
    diag.setLogger({ warn, error: ignore, info: ignore, debug: ignore, verbose: ignore }, DiagLogLevel.WARN)

    const exporter = protocol === 'http/json' ? new JsonExporter() : new ProtobufExporter()
    this.#sampler = new TraceIdRatioBasedSampler(sampledRatio)
    this.#provider = new TracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ 'service.name': 'toolhook', 'service.version': VERSION }))
        .merge(detectResources({ detectors: [envDetector] })),
      sampler: this.#sampler,
      idGenerator: { generateTraceId: () => this.#ids.traceId, generateSpanId: () => this.#ids.spanId },
      spanLimits,
      spanProcessors: [new BatchSpanProcessor({ ...batching, exporter: loggingFailures(exporter, complaints) })],
    })
    this.#tracer = this.#provider.getTracer('toolhook', VERSION)
  }

  observe(type: ChangeType, call: Call): void {
    const ending = type === 'call.ended' && endingOf(call)
    if (!ending) return
    const attributes = attributesOf(call, ending)
    const name = call.toolName ? `${OPERATION} ${safeText(call.toolName)}` : OPERATION
    this.#ids = idsOf(call.key)
    const span = this.#tracer.startSpan(name, { startTime: new Date(startOf(call, ending)), attributes })
    if (attributes['error.type']) span.setStatus({ code: SpanStatusCode.ERROR })
    span.end(new Date(safeTime(ending)))
  }

  /** Names the span that the call will have once it ends, so that a handler's spans become its children. */
  traceparentOf({ key }: Call): string {
    const { traceId, spanId } = idsOf(key)
    const isSampled = this.#sampler.shouldSample(undefined, traceId).decision === SamplingDecision.RECORD_AND_SAMPLED
    return `00-${traceId}-${spanId}-${isSampled ? '01' : '00'}`
  }

  /** Sends the spans that are waiting. A failure to do so is in the log, and must not spoil a clean exit. */
  async close(): Promise<void> {
    await this.#provider.shutdown().catch(() => {})
  }
}
