import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '../../test/fixtures/until.ts'
import { addCalls, type Filled, LARGE, onEachFilled, retainedCalls, SMALL_HEAP } from '../fixtures/filled-stores.ts'
import type { Lab } from '../lab/lab.ts'
import type { Server } from '../lab/server.ts'
import { get, millisecondsOf } from '../load/client.ts'
import { atMost, equalTo, note, quantity, under } from '../report/figures.ts'
import { median, medianRatio, sum } from '../report/statistics.ts'
import type { Scenario } from './scenario.ts'

/** The default timeout of a Kubernetes probe. */
const PROBE_TIMEOUT_MS = 1000
/** So that each kill leaves a log to recover. */
const CALLS_BEFORE_A_KILL = 5000

/** Probes /healthz from the spawn until `ready`. The first wait includes the start of Node. */
async function healthWaits(server: Server, ready: Promise<unknown>): Promise<number[]> {
  const probe = (): Promise<unknown> => get(`${server.url}/healthz`)
  const waits = [await millisecondsOf(() => until('/healthz answers', probe))]
  const isReady = ready.then(() => true)
  while (!(await Promise.race([isReady, sleep(50, false)]))) waits.push(await millisecondsOf(probe))
  return waits
}

interface Start {
  milliseconds: number
  longestWait: number
}

async function timeStart(server: Server): Promise<Start> {
  const ready = millisecondsOf(() => server.untilReady())
  const [milliseconds, waits] = await Promise.all([ready, healthWaits(server, ready)])
  return { milliseconds, longestWait: Math.max(...waits) }
}

async function startEmpty(lab: Lab, { store }: Filled): Promise<number> {
  const { milliseconds } = await timeStart(await lab.spawnToolhook(store, {}, SMALL_HEAP))
  await lab.clear()
  return milliseconds
}

async function killAndStart(lab: Lab, { server, lane }: Filled): Promise<Start & { lost: number }> {
  await addCalls(lane, lab.scaled(CALLS_BEFORE_A_KILL))
  const retained = await retainedCalls(server)
  await server.kill()
  server.respawn()
  return { ...(await timeStart(server)), lost: retained - (await retainedCalls(server)) }
}

export const restart: Scenario = {
  summary: `A start with ${quantity(LARGE)} calls after kill -9, by turns with an empty one`,

  run: (lab) =>
    onEachFilled(lab, LARGE, async (filled) => {
      const rounds = await Array.fromAsync({ length: lab.options.rounds }, async () => ({
        empty: await startEmpty(lab, filled),
        ...(await killAndStart(lab, filled)),
      }))
      const each = (field: keyof (typeof rounds)[number]): number[] => rounds.map((round) => round[field])
      const { name } = filled.server
      return [
        note(`${name}: start to ready, empty`, quantity(median(each('empty')), 'ms')),
        under(`${name}: start to ready`, median(each('milliseconds')) / 1000, 30, 's'),
        atMost('  against an empty one', medianRatio(each('milliseconds'), each('empty')), 4, 'x'),
        under('  longest wait for /healthz meanwhile', Math.max(...each('longestWait')), PROBE_TIMEOUT_MS, 'ms'),
        equalTo('  calls lost', sum(each('lost')), 0, ''),
      ]
    }),
}
