// What every outage of a store has to look like from outside.
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import type { Service } from '../fixtures/service.ts'
import { until } from '../fixtures/until.ts'

const PROMISED_MS = 3000

export const newEvent = (bytes = 0) => started(serverCall({ argumentsJson: { text: 'x'.repeat(bytes) } }))

export function recordMany({ api }: Service, count: number): Promise<string[]> {
  return Promise.all(Array.from({ length: count }, () => api.record(newEvent())))
}

export async function missingFrom({ api }: Service, acknowledged: readonly string[]): Promise<string[]> {
  const kept = new Set((await api.calls()).map(({ key }) => key))
  return acknowledged.filter((key) => !kept.has(key))
}

export function logged({ logs }: Service, pattern: RegExp) {
  return logs.filter((line) => pattern.test(JSON.stringify(line)))
}

export function untilLogged(service: Service, pattern: RegExp): Promise<void> {
  return service.until(`it logs ${pattern}`, () => logged(service, pattern).length > 0)
}

export async function assertRefuses(t, { api }: Service, reason: RegExp, deliveries = [newEvent()]): Promise<void> {
  const began = Date.now()
  const answers = await Promise.all(deliveries.map((delivery) => api.deliver(delivery)))
  const tookMs = Date.now() - began
  t.ok(tookMs < PROMISED_MS, `answered within 3 s: ${tookMs} ms`)
  for (const answer of answers) t.match(answer, { status: 503, headers: { 'retry-after': '1' } })
  t.match(answers[0].body.error, { code: 'store_unavailable', message: reason })
  t.equal((await api.get('/readyz')).status, 503)
  t.equal((await api.get('/healthz')).status, 200)
}

export async function assertRecovers(t, service: Service, acknowledged: readonly string[]): Promise<void> {
  await until('it is ready', () => service.api.isReady(), { timeoutMs: 60_000 })
  const key = await until('an event is taken', () => service.api.record(newEvent()))
  const missing = await until('the calls can be read', () => missingFrom(service, [...acknowledged, key]))
  t.strictSame(missing, [], 'nothing acknowledged is lost')
}
