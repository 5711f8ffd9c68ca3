import { timeCommand } from '../lab/command.ts'
import { type Lab, STORE_NAMES } from '../lab/lab.ts'
import { millisecondsOf } from '../load/client.ts'
import { ToolhookLane } from '../load/receivers.ts'
import type { Store } from '../options.ts'
import { under } from '../report/figures.ts'
import { median } from '../report/statistics.ts'
import { pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

const CLI_READ = ['calls', 'list']

async function startAndRead(lab: Lab, store: Store): Promise<{ ready: number; read: number }> {
  const server = await lab.spawnToolhook(store)
  const ready = await millisecondsOf(() => server.untilReady())
  await new ToolhookLane(server, pairs()).send(500)
  const read = await timeCommand(server, ...CLI_READ)
  await lab.clear()
  return { ready, read }
}

export const startup: Scenario = {
  summary: 'From spawning the service to ready, and a read command of the CLI',

  run: (lab) =>
    lab.onEachStore(async (store) => {
      await startAndRead(lab, store)
      const times: { ready: number; read: number }[] = []
      for (let round = 0; round < lab.options.rounds; round++) times.push(await startAndRead(lab, store))
      return [
        under(`${STORE_NAMES[store]}: start to ready, empty`, median(times.map(({ ready }) => ready)), 700, 'ms'),
        under(
          `${STORE_NAMES[store]}: toolhook ${CLI_READ.join(' ')}`,
          median(times.map(({ read }) => read)),
          400,
          'ms',
        ),
      ]
    }),
}
