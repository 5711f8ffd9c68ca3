import type { Settings } from '../../test/fixtures/service.ts'
import { callsOfPeer, sentCalls } from '../checks/calls.ts'
import { checkDelivered, checkPlatform } from '../checks/results.ts'
import { sameItems } from '../checks/same.ts'
import { type Lab, upstreamAt } from '../lab/lab.ts'
import type { Server } from '../lab/server.ts'
import { Lane, race } from '../load/lane.ts'
import { untilDone } from '../load/receivers.ts'
import { atLeast, throughput } from '../report/figures.ts'
import { medianRatio } from '../report/statistics.ts'
import { type CallSeries, clientCall, firstCalls } from '../traffic/calls.ts'
import { signStandard } from '../traffic/requests.ts'
import { deliveryAt, startsOnly } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

interface Runner {
  lane: Lane
  platform: Server
}

/** The handler answers with the arguments. */
const echoedCall: CallSeries = (number) => {
  const call = clientCall(number)
  return { ...call, resultJson: call.argumentsJson }
}
const STARTS = startsOnly(echoedCall)

/** The clock runs until the platform has every result. */
async function startRunner(lab: Lab, start: (settings: Settings) => Promise<Server>): Promise<Runner> {
  const platform = await lab.peer('platform')
  const server = await start({ ...upstreamAt(platform), TOOL_HANDLERS: `*=${platform.url}/tool` })
  const lane = new Lane(server, {
    post: (index) => signStandard(deliveryAt(STARTS, index)),
    drained: (count) => untilDone(platform, count),
  })
  return { lane, platform }
}

export const trips: Scenario = {
  summary: "A tool's whole trip, from its event through an instant handler to the platform, beside the same on BullMQ",

  async run(lab) {
    const { rounds, seconds, stores } = lab.options
    const bullmq = await startRunner(lab, (settings) => lab.peer('bullmq-tools', settings))
    const ours = await Array.fromAsync(stores, (store) => startRunner(lab, (settings) => lab.toolhook(store, settings)))
    const lanes = [bullmq, ...ours].map(({ lane }) => lane)
    await race(lanes, rounds, (lane) => lane.sendFor(seconds))

    const figures = lanes.map((lane) => throughput(lane.server.name, lane))
    for (const { lane, platform } of [bullmq, ...ours]) {
      const calls = firstCalls(echoedCall, lane.sent)
      const name = `${lane.server.name}: runs at the handler and results at the platform`
      figures.push(await checkPlatform(name, platform, calls, calls))
    }
    const { server: peer, sent, rates } = bullmq.lane
    figures.push(await sameItems(`${peer.name}: calls read back`, sentCalls(STARTS, sent), callsOfPeer(peer)))
    for (const { lane } of ours)
      figures.push(
        await checkDelivered(lane.server, firstCalls(echoedCall, lane.sent)),
        atLeast(`${lane.server.name}: trips/s against BullMQ`, medianRatio(lane.rates, rates), 1.5, 'x'),
      )
    return figures
  },
}
