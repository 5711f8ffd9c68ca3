import { checkDelivered, checkPlatform } from '../checks/results.ts'
import { type Lab, upstreamAt } from '../lab/lab.ts'
import type { Server } from '../lab/server.ts'
import { millisecondsOf, post } from '../load/client.ts'
import { Lane, race } from '../load/lane.ts'
import { ToolhookLane, untilDone } from '../load/receivers.ts'
import type { Store } from '../options.ts'
import { atLeast, type Figure, note, spread, throughput, under } from '../report/figures.ts'
import { median, medianRatio } from '../report/statistics.ts'
import { clientCall, firstCalls } from '../traffic/calls.ts'
import { type Post, resultOf } from '../traffic/requests.ts'
import { startsOnly } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

const LATENCY_SAMPLES = 1000

interface Forwarder {
  lane: Lane
  platform: Server
  /** Announces calls, up to that many in all. */
  prime?: ((count: number) => Promise<void>) | undefined
}

function result(index: number): Post {
  return resultOf(clientCall(index))
}

/** The clock runs until the platform has every result. */
function forwarderOf(server: Server, platform: Server, prime?: Forwarder['prime']): Forwarder {
  const lane = new Lane(server, { post: result, prime, drained: (count) => untilDone(platform, count) })
  return { lane, platform, prime }
}

async function startBullmq(lab: Lab): Promise<Forwarder> {
  const platform = await lab.peer('platform')
  return forwarderOf(await lab.peer('bullmq-results', upstreamAt(platform)), platform)
}

/** Each result is for a call that toolhook has seen start. */
async function startToolhook(lab: Lab, store: Store): Promise<Forwarder> {
  const platform = await lab.peer('platform')
  const server = await lab.toolhook(store, upstreamAt(platform))
  const starts = new ToolhookLane(server, startsOnly(clientCall))
  return forwarderOf(server, platform, async (count) => {
    if (count > starts.sent) await starts.send(count - starts.sent)
  })
}

/** One at a time, by turns through toolhook and straight to the platform. */
async function addedLatency({ lane, platform, prime }: Forwarder, samples: number): Promise<Figure[]> {
  const { server, sent } = lane
  await prime?.(sent + samples)
  const direct: number[] = []
  const forwarded: number[] = []
  for (let index = sent; index < sent + samples; index++) {
    direct.push(await millisecondsOf(() => post(platform.url, result(index))))
    forwarded.push(await millisecondsOf(() => post(server.url, result(index))))
  }
  await untilDone(platform, sent + samples * 2)
  return [
    note(`${server.name}: one result at a time`, spread(forwarded)),
    under(`${server.name}: added to a direct call, at the median`, median(forwarded) - median(direct), 3, 'ms'),
  ]
}

export const forwarding: Scenario = {
  summary: 'Results forwarded to an instant platform, beside a BullMQ queue whose worker posts them',

  async run(lab) {
    const { rounds, seconds, stores } = lab.options
    const bullmq = await startBullmq(lab)
    const ours = await Array.fromAsync(stores, (store) => startToolhook(lab, store))
    const lanes = [bullmq, ...ours].map(({ lane }) => lane)
    await race(lanes, rounds, (lane) => lane.sendFor(seconds))

    const figures = lanes.map((lane) => throughput(lane.server.name, lane))
    for (const { lane, platform } of [bullmq, ...ours]) {
      const name = `${lane.server.name}: results at the platform`
      figures.push(await checkPlatform(name, platform, firstCalls(clientCall, lane.sent)))
    }
    for (const forwarder of ours) {
      const { server, rates, sent } = forwarder.lane
      figures.push(
        await checkDelivered(server, firstCalls(clientCall, sent)),
        atLeast(`${server.name}: results/s against BullMQ`, medianRatio(rates, bullmq.lane.rates), 1.5, 'x'),
        ...(await addedLatency(forwarder, lab.scaled(LATENCY_SAMPLES))),
      )
    }
    return figures
  },
}
