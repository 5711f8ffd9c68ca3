import type { ErasureReport } from '../../src/erasure/schemas.ts'
import { callsOfToolhook, sentCalls } from '../checks/calls.ts'
import { sameItems } from '../checks/same.ts'
import { type Filled, LARGE, onEachFilled } from '../fixtures/filled-stores.ts'
import { STEADY_RATE, sendSteadily } from '../fixtures/steady-load.ts'
import type { Lab } from '../lab/lab.ts'
import { download, getPages, postJson } from '../load/client.ts'
import { atLeast, type Figure, note, quantity, spread, under } from '../report/figures.ts'
import { percentile } from '../report/statistics.ts'
import { CALLS_PER_CONVERSATION, conversation, USERS, usualCall } from '../traffic/calls.ts'
import { erasureOf } from '../traffic/requests.ts'
import { pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

/** It goes on for as long as it is asked to, and yields how much each step did. */
interface Chore {
  name: string
  unit: string
  steps(filled: Filled): AsyncIterable<number>
}

const SECONDS = 12
/** Past the numbers of the calls that the store has already. */
const FIRST_NUMBER = 1_100_000_000
const NUMBERS_FOR_EACH = 100_000_000

const CHORES: Chore[] = [
  {
    name: 'a search',
    unit: 'pages searched',
    async *steps({ server }) {
      for (;;) for await (const _page of getPages(server.url, { q: 'a text that no call has' })) yield 1
    },
  },
  {
    name: 'an export',
    unit: 'MB exported',
    async *steps({ server }) {
      for (;;) for await (const chunk of await download(`${server.url}/v1/export`)) yield chunk.length / 1e6
    },
  },
  {
    name: 'erasures',
    unit: 'calls erased',
    async *steps({ server, calls }) {
      for (let number = 0; number < Math.min(USERS, calls / CALLS_PER_CONVERSATION); number++)
        yield (await postJson<ErasureReport>(server.url, erasureOf(conversation(number).userId))).calls
      throw new Error('Every user was erased before the load ended: raise --scale')
    },
  },
]

async function workUntil(end: Promise<unknown>, steps: AsyncIterable<number>): Promise<number> {
  let [done, hasEnded] = [0, false]
  void Promise.allSettled([end]).then(() => (hasEnded = true))
  for await (const amount of steps) {
    done += amount
    if (hasEnded) break
  }
  return done
}

async function ingestDuring(lab: Lab, filled: Filled, chore: Chore, index: number): Promise<Figure[]> {
  const { server } = filled
  const userId = `user_meanwhile_${index}`
  const first = FIRST_NUMBER + index * NUMBERS_FOR_EACH
  const workload = pairs({ call: (number) => ({ ...usualCall(first + number), userId }) })
  const load = sendSteadily(lab, server, SECONDS, workload)
  const [{ latencies, sent }, done] = await Promise.all([load, workUntil(load, chore.steps(filled))])
  return [
    note(`${server.name}: during ${chore.name}`, spread(latencies)),
    under('  p99', percentile(latencies, 99), 25, 'ms'),
    atLeast(`  ${chore.unit} meanwhile`, done, 1, ''),
    await sameItems('  calls read back', sentCalls(workload, sent), callsOfToolhook(server, { userId })),
  ]
}

export const meanwhile: Scenario = {
  summary: `Acknowledgements at ${quantity(STEADY_RATE)} events/s during a search, an export and erasures, among ${quantity(LARGE)} calls`,

  run: (lab) =>
    onEachFilled(lab, LARGE, async (filled) =>
      (await Array.fromAsync(CHORES, (chore, index) => ingestDuring(lab, filled, chore, index))).flat(),
    ),
}
