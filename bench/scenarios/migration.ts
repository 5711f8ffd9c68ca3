import { addCalls, SMALL, SMALL_HEAP } from '../fixtures/filled-stores.ts'
import { type Lab, STORE_NAMES, TOOLHOOK_BIN } from '../lab/lab.ts'
import { millisecondsOf } from '../load/client.ts'
import { storedCalls, ToolhookLane } from '../load/receivers.ts'
import type { Store } from '../options.ts'
import { type Figure, note, pace, quantity } from '../report/figures.ts'
import { pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

const PATIENCE = { timeoutMs: 1_800_000, intervalMs: 50 }

async function upgrade(lab: Lab, oldCheckout: string, store: Store): Promise<Figure[]> {
  const calls = lab.scaled(SMALL)
  const server = await lab.otherBuild(oldCheckout, store)
  const lane = new ToolhookLane(server, pairs())
  await addCalls(lane, calls)
  await server.stop()

  server.respawn({ args: [...SMALL_HEAP, ...lab.options.nodeFlags, TOOLHOOK_BIN, 'serve'] })
  const [ready, done] = await Promise.all([
    millisecondsOf(() => server.untilReady(PATIENCE.timeoutMs)),
    millisecondsOf(() =>
      server.until('it has migrated', () => server.output.includes('the migration is done'), PATIENCE),
    ),
  ])
  const name = STORE_NAMES[store]
  return [
    note(`${name}: start to ready`, quantity(ready / 1000, 's')),
    note(`${name}: start to the migration's end`, pace(calls, done)),
    await storedCalls(server, [lane], name),
  ]
}

export const migration: Scenario = {
  summary: `A start on ${quantity(SMALL)} calls in format 1, with a 256 MiB heap`,

  async run(lab) {
    const { old } = lab.options
    if (!old) return [note('Not measured', 'it needs --old')]
    return lab.onEachStore((store) => upgrade(lab, old, store))
  },
}
