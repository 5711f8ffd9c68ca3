import { type ReceivedRequest, type Reply, serveOnLoopback } from '../../src/simulator/loopback-server.ts'
import { upstreamAt } from '../lab/lab.ts'
import { Arrivals } from '../load/arrivals.ts'
import { post } from '../load/client.ts'
import { openLoop } from '../load/open-loop.ts'
import { note, spread, under } from '../report/figures.ts'
import { percentile } from '../report/statistics.ts'
import { clientCall } from '../traffic/calls.ts'
import { signStandard } from '../traffic/requests.ts'
import { deliveryOf } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

/** A failed handler also yields a result, but one without `resultJson`. */
function noteResults(arrivals: Arrivals, { text }: ReceivedRequest): Reply {
  for (const { toolCallId, resultJson } of JSON.parse(text).results ?? []) if (resultJson) arrivals.note(toolCallId)
  return { status: 200, body: {} }
}

export const tools: Scenario = {
  summary: 'From a started event, through an instant handler, to the result reaching the platform, at 200 calls/s',

  run: (lab) =>
    lab.onEachStore(async (store) => {
      const arrivals = new Arrivals()
      const platform = lab.adopt(await serveOnLoopback((request) => noteResults(arrivals, request)))
      const handler = lab.adopt(await serveOnLoopback(() => ({ status: 200, body: { ok: true } })))
      const server = await lab.toolhook(store, { ...upstreamAt(platform), TOOL_HANDLERS: `*=${handler.url}` })

      const schedule = { perSecond: 200, seconds: lab.scaled(10), warmUpSeconds: lab.scaled(3) }
      const latencies = await openLoop(schedule, (number) => {
        const call = clientCall(number)
        return Promise.all([arrivals.of(call.id), post(server.url, signStandard(deliveryOf(call, number, false)))])
      })
      return [
        note(`${server.name}: started event to result`, spread(latencies)),
        under(`${server.name}: p99`, percentile(latencies, 99), 25, 'ms'),
      ]
    }),
}
