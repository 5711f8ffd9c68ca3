import type { CallPage } from '../../src/calls/schemas.ts'
import { type Filled, filledStore, LARGE, onEachFilled, SMALL, someCall } from '../fixtures/filled-stores.ts'
import { RARE, RARE_USER } from '../fixtures/rarities.ts'
import type { Lab } from '../lab/lab.ts'
import { get, getJson, millisecondsOf } from '../load/client.ts'
import { atMost, type Figure, quantity, under } from '../report/figures.ts'
import { medianRatio, percentile } from '../report/statistics.ts'
import type { Scenario } from './scenario.ts'

/** Gives the paths of one round of requests. */
type Read = (filled: Filled, count: number) => Promise<string[]>

const REQUESTS_PER_ROUND = 200
const PAGE_SIZE = 50
const PAGES = [
  '/v1/calls',
  `/v1/calls?conversationKey=${RARE.conversationKey}`,
  `/v1/calls?runId=${RARE.runId}`,
  `/v1/calls?toolCallId=${RARE.id}`,
  `/v1/calls?toolName=${RARE.name}`,
  `/v1/calls?userId=${RARE_USER}`,
  '/v1/calls?status=FAILED',
  '/v1/calls?phase=pre-terminal',
  '/v1/calls?overdue=true',
  '/v1/calls?isClientTool=true',
  '/v1/calls?submission=delivered',
  '/v1/approvals',
]

const byKey: Read = (filled, length) =>
  Array.fromAsync({ length }, async () => `/v1/calls/${(await someCall(filled)).key}`)

function fullPage(path: string): Read {
  return async ({ server }, count) => {
    const { calls } = await getJson<CallPage>(server.url + path)
    if (calls.length !== PAGE_SIZE) throw new Error(`${path} gave ${calls.length} calls instead of ${PAGE_SIZE}`)
    return Array(count).fill(path)
  }
}

const READS: Record<string, Read> = {
  '/v1/calls/{key}': byKey,
  ...Object.fromEntries(PAGES.map((path) => [path, fullPage(path)])),
  '/v1/stats': async (_filled, count) => Array(count).fill('/v1/stats'),
}

async function timeRound(filled: Filled, read: Read, count: number): Promise<number[]> {
  const latencies: number[] = []
  for (const path of await read(filled, count))
    latencies.push(await millisecondsOf(() => get(filled.server.url + path)))
  return latencies
}

async function compare(lab: Lab, small: Filled, large: Filled, name: string, read: Read): Promise<Figure[]> {
  const count = lab.scaled(REQUESTS_PER_ROUND)
  for (const filled of [small, large]) await timeRound(filled, read, Math.ceil(count / 4))
  const ofSmall: number[][] = []
  const ofLarge: number[][] = []
  for (let round = 0; round < lab.options.rounds; round++) {
    ofSmall.push(await timeRound(small, read, count))
    ofLarge.push(await timeRound(large, read, count))
  }
  const p99 = (latencies: number[]): number => percentile(latencies, 99)
  const slowdown = medianRatio(ofLarge.map(p99), ofSmall.map(p99))
  return [
    under(`${large.server.name}: ${name}: p99`, p99(ofLarge.flat()), 20, 'ms'),
    atMost(`  against ${quantity(small.calls)} calls`, slowdown, 1.5, 'x'),
  ]
}

export const reads: Scenario = {
  summary: 'A call, a page of 50 under each filter, approvals and stats, one at a time, with 1,000,000 calls',

  run: (lab) =>
    onEachFilled(lab, LARGE, async (large) => {
      const small = await filledStore(lab.options, large.store, SMALL)
      return (
        await Array.fromAsync(Object.entries(READS), ([name, read]) => compare(lab, small, large, name, read))
      ).flat()
    }),
}
