import type { Test } from 'tap'
import { clientCall, resultFor, type SimulatedCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import type { Fault } from '../../src/simulator/faults.ts'
import { type Endpoint, Platform } from '../../src/simulator/platform.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import type { Settings } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'

export const RESULT = { shipped: true }

/** One request with the same result for each of several calls in a conversation. */
export function batchOf(...calls: SimulatedCall[]) {
  return { conversationKey: calls[0].conversationKey, results: calls.map((call) => resultFor(call, RESULT)) }
}

export const statesIn = ({ status, body }) => [status, ...(body.results ?? []).map(({ state }) => state)]

/** A service with a platform behind it. Faults and records go by conversation, so tests do not disturb each other. */
export async function startForwarding(t: Test, settings: Settings, start = startInProcess) {
  const platform = await during(t, Platform.start())
  const service = await during(t, start({ ...settings, ...platform.settings, WATCH_FOR: '0s' }))
  const { api } = service
  const requestsFor = ({ conversationKey }: SimulatedCall) =>
    platform.requests.filter(({ body }) => body?.conversationKey === conversationKey)
  return {
    platform,
    service,
    api,
    requestsFor,
    /** A client call that the platform awaits and has announced. */
    async pending(details?: Partial<SimulatedCall>) {
      const call = clientCall(details)
      void platform.awaitResult(call)
      return { ...call, key: await api.record(started(call)) }
    },
    /** The platform's side of the story, such as `submit 500, list 200`; a dash is no answer. */
    traffic: (call: SimulatedCall) =>
      requestsFor(call)
        .map(({ endpoint, status }) => `${endpoint} ${status ?? '-'}`)
        .join(', '),
    misbehave: ({ conversationKey }: SimulatedCall, on: Endpoint, fault: Fault, times = 1) =>
      platform.misbehave(fault, { conversationKey, on, times }),
    untilState: (key: string, state: string) => api.untilCall(key, ({ submission }) => submission?.state === state),
    stateOf: async (key: string) => (await api.call(key)).submission?.state,
  }
}
