// Apart from traces.ts, so that deciding whether to trace does not load the SDK.
import type { Environment } from '../config/parse-settings.ts'
import { httpUrl, oneOf, type Reader } from '../config/readers.ts'
import { messageOf, SetupError } from '../support/errors.ts'

const PROTOCOLS = ['http/protobuf', 'http/json'] as const
export type TraceProtocol = (typeof PROTOCOLS)[number]

/** The setting for traces, or else the one for all signals. */
function otlpSetting<Value>(environment: Environment, suffix: string, read: Reader<Value>): Value | undefined {
  for (const name of [`OTEL_EXPORTER_OTLP_TRACES_${suffix}`, `OTEL_EXPORTER_OTLP_${suffix}`]) {
    const text = environment[name]?.trim()
    try {
      if (text) return read(text)
    } catch (error) {
      throw new SetupError(`${name} ${messageOf(error)}`)
    }
  }
  return undefined
}

/** Nothing where traces are off. The endpoint is checked here, as the SDK would replace a bad one with localhost. */
export function traceProtocol(environment: Environment): TraceProtocol | undefined {
  const is = (name: string, value: string): boolean => environment[name]?.trim().toLowerCase() === value
  if (is('OTEL_SDK_DISABLED', 'true') || is('OTEL_TRACES_EXPORTER', 'none')) return undefined
  if (!otlpSetting(environment, 'ENDPOINT', httpUrl)) return undefined
  return otlpSetting(environment, 'PROTOCOL', oneOf(PROTOCOLS)) ?? 'http/protobuf'
}
