import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '../../test/fixtures/until.ts'
import { filledStores, retainedCalls } from '../fixtures/filled-stores.ts'
import type { Server } from '../lab/server.ts'
import { get, millisecondsOf } from '../load/client.ts'
import { equalTo, type Figure, under } from '../report/figures.ts'
import type { Scenario } from './scenario.ts'

/** The default timeout of a Kubernetes probe. */
const PROBE_TIMEOUT_MS = 1000

/** Probes /healthz from the spawn until `ready`. The first wait includes the start of Node. */
async function healthWaits(server: Server, ready: Promise<unknown>): Promise<number[]> {
  const probe = (): Promise<unknown> => get(`${server.url}/healthz`)
  const waits = [await millisecondsOf(() => until('/healthz answers', probe))]
  const isReady = ready.then(() => true)
  while (!(await Promise.race([isReady, sleep(50, false)]))) waits.push(await millisecondsOf(probe))
  return waits
}

async function killAndRestart(server: Server): Promise<Figure[]> {
  const retained = await retainedCalls(server)
  await server.kill()
  server.respawn()
  const ready = millisecondsOf(() => server.untilReady())
  const [milliseconds, waits] = await Promise.all([ready, healthWaits(server, ready)])
  return [
    under(`${server.name}: start to ready`, milliseconds / 1000, 30, 's'),
    under(`${server.name}: longest wait for /healthz meanwhile`, Math.max(...waits), PROBE_TIMEOUT_MS, 'ms'),
    equalTo(`${server.name}: calls afterwards`, await retainedCalls(server), retained, ''),
  ]
}

export const restart: Scenario = {
  summary: 'A start with 1,000,000 calls, after kill -9',

  async run({ options }) {
    const figures: Figure[] = []
    for (const { large } of await filledStores(options)) figures.push(...(await killAndRestart(large.server)))
    return figures
  },
}
