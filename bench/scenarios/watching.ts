import { setTimeout as sleep } from 'node:timers/promises'
import { LIST_PENDING_PATH, SEND_MESSAGE_PATH, SUBMIT_PATH } from '../../src/platform/wire.ts'
import { clientCall } from '../../src/simulator/calls.ts'
import { serveOnLoopback } from '../../src/simulator/loopback-server.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { Arrivals } from '../load/arrivals.ts'
import { millisecondsOf, post, postJson } from '../load/client.ts'
import { note, spread, under } from '../report/figures.ts'
import { median } from '../report/statistics.ts'
import { conversation } from '../traffic/calls.ts'
import { operationOn } from '../traffic/requests.ts'
import type { Scenario } from './scenario.ts'

const POLL_EVERY_MS = 1500
/** Few enough to stay within the default WATCH_RATE. */
const CONVERSATIONS = 8
const CALLS_IN_EACH = 20
/** Whole periods of both pollers, so that neither is favoured. */
const LONGEST_THINKING_MS = 3000
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2

interface Setup {
  platform: Platform
  /** When a tool starts. */
  starts: Arrivals
  callsInEach: number
}

/** The agent thinks, calls a tool, and waits for it. Gives how long each call took to start. */
async function playAgent({ platform, starts, callsInEach }: Setup, number: number): Promise<number[]> {
  const waits: number[] = []
  for (let turn = 0; turn < callsInEach; turn++) {
    // These fractions spread evenly, however few of them are taken.
    await sleep(((((number % CONVERSATIONS) * callsInEach + turn + 1) * GOLDEN_RATIO) % 1) * LONGEST_THINKING_MS)
    const call = clientCall(conversation(number))
    const result = platform.awaitResult(call)
    waits.push(await millisecondsOf(() => starts.of(call.id)))
    await result
  }
  return waits
}

/** What toolhook replaces. It runs the tool in its own process, which takes no time. */
async function pollAndRun({ platform, starts }: Setup, number: number, done: AbortSignal): Promise<void> {
  const request = operationOn(conversation(number), LIST_PENDING_PATH, platform.apiKey)
  while (!done.aborted) {
    const { toolCalls = [] } = await postJson<{ toolCalls?: { id: string; name: string }[] }>(platform.url, request)
    for (const { id, name } of toolCalls) {
      starts.note(id)
      const results = [{ toolCallId: id, toolName: name, resultJson: { ok: true } }]
      const body = JSON.stringify({ conversationKey: conversation(number).conversationKey, results })
      await post(platform.url, { ...request, path: SUBMIT_PATH, body })
    }
    await sleep(POLL_EVERY_MS)
  }
}

async function underPolling(setup: Setup, number: number): Promise<number[]> {
  const done = new AbortController()
  const played = playAgent(setup, number).finally(() => done.abort())
  return (await Promise.all([played, pollAndRun(setup, number, done.signal)]))[0]
}

async function underWatching(setup: Setup, number: number, toolhookUrl: string): Promise<number[]> {
  await post(toolhookUrl, operationOn(conversation(number), SEND_MESSAGE_PATH, setup.platform.apiKey))
  return playAgent(setup, number)
}

export const watching: Scenario = {
  summary: 'From a call on the simulated platform to its start, with no webhooks, beside a loop that polls every 1.5 s',

  run: (lab) =>
    lab.onEachStore(async (store) => {
      const platform = lab.adopt(await Platform.start())
      const setup = { platform, starts: new Arrivals(), callsInEach: lab.scaled(CALLS_IN_EACH) }
      const handler = lab.adopt(await serveOnLoopback(setup.starts.asHandler))
      const server = await lab.toolhook(store, { ...platform.settings, TOOL_HANDLERS: `*=${handler.url}` })

      const inEach = async (play: (number: number) => Promise<number[]>): Promise<number[]> =>
        (await Promise.all(Array.from({ length: CONVERSATIONS }, (_, number) => play(number)))).flat()
      const [watched, polled] = await Promise.all([
        inEach((number) => underWatching(setup, number, server.url)),
        inEach((number) => underPolling(setup, CONVERSATIONS + number)),
      ])
      return [
        note('A loop that polls', spread(polled)),
        note(server.name, spread(watched)),
        under(`${server.name}: the median, against the loop's`, median(watched) / median(polled), 1, 'x'),
      ]
    }),
}
