import { writeFileSync } from 'node:fs'
import { type Lane, race } from '../load/lane.ts'
import { PeerLane, storedCalls, ToolhookLane } from '../load/receivers.ts'
import { CONNECTIONS } from '../load/wrk.ts'
import { barChart } from '../report/chart.ts'
import { atLeast, type Figure, note, quantity, throughput } from '../report/figures.ts'
import { medianRatio } from '../report/statistics.ts'
import { signLikeGitHub } from '../traffic/requests.ts'
import { pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

/** What a team would build instead of each store, and how many times as fast toolhook is to be. */
const RIVALS = {
  embedded: { peer: 'sqlite', target: 3 },
  redis: { peer: 'bullmq-events', target: 2.5 },
} as const
/** Leaves room for the noise between two runs of one build. */
const NO_SLOWER = 0.95

function ratio(ours: Lane, theirs: Lane, target?: number): Figure {
  const name = `${ours.server.name}: events/s against ${theirs.server.name}`
  const value = medianRatio(ours.rates, theirs.rates)
  return target ? atLeast(name, value, target, 'x') : note(name, quantity(value, 'x'))
}

function chart(lanes: Lane[]): string {
  const bars = lanes.map((lane) => ({
    label: lane.server.name,
    value: lane.rate,
    isOurs: lane instanceof ToolhookLane,
  }))
  return barChart(`Signed events a second, on one Node process with ${CONNECTIONS} connections`, bars)
}

export const ingest: Scenario = {
  summary: 'Distinct signed events of about 450 bytes, beside the peers',

  async run(lab) {
    const { options } = lab
    const workload = pairs()
    const limit = new PeerLane(await lab.peer('bare-fastify'), workload)
    const octokit = new PeerLane(await lab.peer('octokit'), workload, signLikeGitHub)
    const contenders = await Array.fromAsync(options.stores, async (store) => ({
      target: RIVALS[store].target,
      rival: new PeerLane(await lab.peer(RIVALS[store].peer), workload),
      ours: new ToolhookLane(await lab.toolhook(store), workload),
      other: options.against && new ToolhookLane(await lab.otherBuild(options.against, store), workload),
    }))

    const charted = [limit, octokit, ...contenders.flatMap(({ rival, ours }) => [rival, ours])]
    const lanes = [...charted, ...contenders.flatMap(({ other }) => other || [])]
    await race(lanes, options.rounds, (lane) => lane.sendFor(options.seconds))
    writeFileSync(options.chart, chart(charted))

    const figures = lanes.map((lane) => throughput(lane.server.name, lane))
    for (const { target, rival, ours, other } of contenders)
      figures.push(ratio(ours, rival, target), ratio(ours, octokit), ...(other ? [ratio(ours, other, NO_SLOWER)] : []))
    for (const lane of lanes.filter((each) => each !== limit))
      figures.push(await (lane instanceof PeerLane ? lane.storedCalls() : storedCalls(lane.server, [lane])))
    return [...figures, note('The chart', options.chart)]
  },
}
