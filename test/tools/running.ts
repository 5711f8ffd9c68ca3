import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Test } from 'tap'
import { clientCall, type SimulatedCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import type { Fault } from '../../src/simulator/faults.ts'
import { type Endpoint, Platform } from '../../src/simulator/platform.ts'
import { deployInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import type { Settings } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'

export const DONE = { status: 200, body: { done: true } }
export const DEFERRED = { status: 202 }
export const COME_BACK_LATER = { status: 429, headers: { 'retry-after': '60' } }
export const MAY_HAVE_RUN = { error: /may have taken effect, so check before trying again/, outcomeUnknown: true }
export const OPERATORS = { dana: 'the-token-of-dana-0123', eli: 'the-token-of-eli-45678' }

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` })

export function toolsFile(tools: object | string | Buffer): string {
  const path = join(scratchDir(), 'tools.yaml')
  writeFileSync(path, typeof tools === 'string' || Buffer.isBuffer(tools) ? tools : JSON.stringify(tools))
  return path
}

/**
 * A deployment with a platform and a handler. `tools` is the tools file, whose URLs are relative to the handler.
 * Each call has a conversation of its own, and its handler gives the answers that it was started with, in turn.
 */
export async function startRunning(t: Test, settings: Settings, tools: object, deploy = deployInProcess) {
  const platform = await during(t, Platform.start())
  const scripts = new Map()
  const respond = (request) => {
    const answer = scripts.get(request.body.call.conversationKey)?.shift() ?? DONE
    return typeof answer === 'function' ? answer(request.body) : answer
  }
  const handler = await during(t, startPeer(respond))
  const withTools = (entries: object) => {
    const located = Object.entries(entries).map(([name, entry]) => [
      name,
      entry && { ...entry, url: new URL(entry.url ?? '/', handler.url) },
    ])
    return { TOOLS_FILE: toolsFile(Object.fromEntries(located)) }
  }
  const OPERATOR_TOKENS = `dana=${OPERATORS.dana},eli=${OPERATORS.eli}`
  const deployment = await deploy(t, {
    ...platform.settings,
    ...withTools(tools),
    OPERATOR_TOKENS,
    WATCH_FOR: '0s',
    ...settings,
  })
  const { here, there, replicas } = deployment

  async function start(answers = [], details: Partial<SimulatedCall> = {}, at = new Date()) {
    const call = clientCall(details)
    const { conversationKey } = call
    scripts.set(conversationKey, [...answers])
    void platform.awaitResult(call)
    const delivery = started(call, at)
    const [key] = await Promise.all([here.record(delivery), there.record(delivery)])
    const requests = () => handler.requests.filter(({ body }) => body.call.key === key)
    const upstream = () => platform.requests.filter(({ body }) => body?.conversationKey === conversationKey)
    return {
      call,
      key,
      delivery,
      requests,
      upstream,
      submits: () => upstream().filter(({ endpoint }) => endpoint === 'submit'),
      /** The `resultJson` of each result that the platform has taken in its conversation. */
      taken: () =>
        platform.applied.flatMap((result) =>
          result.call.conversationKey === conversationKey ? [result.resultJson] : [],
        ),
      asked: () => until('its handler is asked', () => requests()[0]),
      shown: () => there.call(key),
      execution: async (state, attempts = 0) =>
        (
          await here.untilCall(
            key,
            ({ execution }) => execution?.state === state && execution.attempts.length >= attempts,
          )
        ).execution,
      submission: async (state) =>
        (await here.untilCall(key, ({ submission }) => submission?.state === state)).submission,
      misbehave: (on: Endpoint, fault: Fault, times = 1) => platform.misbehave(fault, { conversationKey, on, times }),
      decide: (decision, by = 'dana', api = here) =>
        api.post(`/v1/calls/${key}/decision`, decision, bearer(OPERATORS[by])),
    }
  }

  /** Starts a call, and waits until the platform has its result. */
  async function run(answers?, details?, at?) {
    const running = await start(answers, details, at)
    await running.submission('delivered')
    return running
  }

  const logs = () => replicas.flatMap((replica) => replica.logs)
  return { ...deployment, platform, handler, respond, withTools, start, run, logs }
}
