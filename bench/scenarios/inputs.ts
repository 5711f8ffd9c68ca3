import { race } from '../load/lane.ts'
import { storedCalls, ToolhookLane } from '../load/receivers.ts'
import { atLeast, throughput } from '../report/figures.ts'
import { medianRatio } from '../report/statistics.ts'
import { UNUSUAL_WORKLOADS } from '../traffic/variants.ts'
import { pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

/** There are a dozen workloads. */
const SHARE_OF_A_ROUND = 0.2
/** No input may be several times slower than its neighbours. */
const SLOWEST_ALLOWED = 0.5

export const inputs: Scenario = {
  summary: 'Other envelopes, ids, text, numbers, orders and conversations, against the usual events',

  run: (lab) =>
    lab.onEachStore(async (store) => {
      const { rounds, seconds } = lab.options
      const server = await lab.toolhook(store)
      const usual = new ToolhookLane(server, pairs())
      const unusual = UNUSUAL_WORKLOADS.map(({ name, workload }) => ({
        name,
        lane: new ToolhookLane(server, workload),
      }))
      const lanes = [usual, ...unusual.map(({ lane }) => lane)]
      await race(lanes, rounds, (lane) => lane.sendFor(seconds * SHARE_OF_A_ROUND))

      return [
        throughput(`${server.name}: the usual events`, usual),
        ...unusual.map(({ name, lane }) =>
          atLeast(`${server.name}: ${name}`, medianRatio(lane.rates, usual.rates), SLOWEST_ALLOWED, 'x'),
        ),
        await storedCalls(server, lanes),
      ]
    }),
}
