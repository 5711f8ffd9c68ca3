import { writeFileSync } from 'node:fs'
import { type Lane, race } from '../load/lane.ts'
import { peerLane, storedEvents, ToolhookLane } from '../load/receivers.ts'
import { CONNECTIONS } from '../load/wrk.ts'
import type { Store } from '../options.ts'
import { barChart } from '../report/chart.ts'
import { atLeast, atMost, type Figure, throughput } from '../report/figures.ts'
import { medianRatio } from '../report/statistics.ts'
import { signLikeGitHub } from '../traffic/requests.ts'
import { pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

type Peers = Record<'limit' | 'octokit' | 'express' | 'bullmq', Lane>

function faster(ours: Lane, theirs: Lane, target: number): Figure {
  const name = `${ours.server.name}: events/s against ${theirs.server.name}`
  return atLeast(name, medianRatio(ours.rates, theirs.rates), target, 'x')
}

function comparisons(store: Store, ours: Lane, { octokit, express, bullmq }: Peers): Figure[] {
  if (store === 'embedded') return [faster(ours, octokit, 1.2), faster(ours, express, 3)]
  const name = `${ours.server.name}: CPU an event against ${bullmq.server.name}`
  return [faster(ours, bullmq, 3), atMost(name, medianRatio(ours.costs, bullmq.costs), 0.5, 'x')]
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
    const peers: Peers = {
      limit: peerLane(await lab.peer('bare-fastify'), workload),
      octokit: peerLane(await lab.peer('octokit'), workload, signLikeGitHub),
      express: peerLane(await lab.peer('express'), workload),
      bullmq: peerLane(await lab.peer('bullmq-events'), workload),
    }
    const ours = new Map<Store, ToolhookLane>()
    for (const store of options.stores) ours.set(store, new ToolhookLane(await lab.toolhook(store), workload))

    const lanes = [...Object.values(peers), ...ours.values()]
    await race(lanes, options.rounds, (lane) => lane.sendFor(options.seconds))
    if (options.chart) writeFileSync(options.chart, chart(lanes))

    const figures = lanes.map((lane) => throughput(lane.server.name, lane))
    for (const [store, lane] of ours) {
      figures.push(...comparisons(store, lane, peers), await storedEvents(lane.server, [lane]))
    }
    return figures
  },
}
