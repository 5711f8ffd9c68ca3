import { type Lab, STORE_NAMES } from '../lab/lab.ts'
import { type Lane, race } from '../load/lane.ts'
import { PeerLane, storedCalls, ToolhookLane } from '../load/receivers.ts'
import type { Store } from '../options.ts'
import { atMost, type Figure, note, quantity } from '../report/figures.ts'
import { median } from '../report/statistics.ts'
import { bulkyPairs, denseStructure, type Filler, longString } from '../traffic/bulk.ts'
import { signLikeGitHub } from '../traffic/requests.ts'
import type { Scenario } from './scenario.ts'

const SHAPES: Record<string, Filler> = { string: longString, structure: denseStructure }
const SMALL = 64_000
const LARGE = 1_000_000
/** Rounds go by bytes instead of time, because every contender keeps what it is sent. */
const BYTES_PER_ROUND = 100_000_000

interface Trial {
  figures: Figure[]
  millisecondsPerByte: Map<Store, number>
}

function millisecondsEach(lane: Lane): number[] {
  return lane.rates.map((perSecond) => 1000 / perSecond)
}

function timeFigure(label: string, lane: Lane): Figure {
  const [time, cpu] = [median(millisecondsEach(lane)), median(lane.costs) / 1000]
  return note(`${label}: ${lane.server.name}`, `${quantity(time, 'ms')} each, ${quantity(cpu, 'ms')} of CPU`)
}

async function trial(lab: Lab, label: string, filler: Filler, bytes: number): Promise<Trial> {
  const workload = bulkyPairs(filler, bytes)
  const count = lab.scaled(BYTES_PER_ROUND / bytes)
  const octokit = new PeerLane(await lab.peer('octokit'), workload, signLikeGitHub)
  const ours = new Map<Store, ToolhookLane>()
  for (const store of lab.options.stores) ours.set(store, new ToolhookLane(await lab.toolhook(store), workload))
  await race([octokit, ...ours.values()], lab.options.rounds, (lane) => lane.send(count))

  const figures = [octokit, ...ours.values()].map((lane) => timeFigure(label, lane))
  figures.push(await octokit.storedCalls(`${label}: ${octokit.server.name}`))
  const millisecondsPerByte = new Map<Store, number>()
  for (const [store, lane] of ours) {
    figures.push(await storedCalls(lane.server, [lane], `${label}: ${lane.server.name}`))
    millisecondsPerByte.set(store, median(millisecondsEach(lane)) / bytes)
  }
  await lab.clear()
  return { figures, millisecondsPerByte }
}

export const bodies: Scenario = {
  summary: 'Bodies of 64 kB and 1 MB, as one long string and as dense structure',

  async run(lab) {
    const figures: Figure[] = []
    for (const [shape, filler] of Object.entries(SHAPES)) {
      const small = await trial(lab, `64 kB ${shape}`, filler, SMALL)
      const large = await trial(lab, `1 MB ${shape}`, filler, LARGE)
      const linearity = lab.options.stores.map((store) => {
        const growth = Number(large.millisecondsPerByte.get(store)) / Number(small.millisecondsPerByte.get(store))
        return atMost(`1 MB against 64 kB ${shape}: ${STORE_NAMES[store]}: time a byte`, growth, 1.5, 'x')
      })
      figures.push(...small.figures, ...large.figures, ...linearity)
    }
    return figures
  },
}
