import type { Lab } from '../lab/lab.ts'
import type { Server } from '../lab/server.ts'
import { storedCalls, ToolhookLane } from '../load/receivers.ts'
import { atMost, type Figure, note, quantity } from '../report/figures.ts'
import { median, medianRatio } from '../report/statistics.ts'
import { type Call, conversation, usualCall } from '../traffic/calls.ts'
import { pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

interface Shape {
  name: string
  /** They grow side by side, where a tenth of one alone would be too brief to time. */
  conversations: number
  callsInEach: number
  shared: Partial<Call>
}

const SHAPES: Shape[] = [
  { name: 'calls in one conversation', conversations: 1, callsInEach: 10_000, shared: {} },
  { name: 'calls that share an id', conversations: 10, callsInEach: 1000, shared: { id: 'call_0', name: 'read_file' } },
]

/** Grows fresh conversations in each round, and times the first and the last tenth of their events. */
async function grow(lab: Lab, server: Server, shape: Shape): Promise<Figure[]> {
  const callsInEach = lab.scaled(shape.callsInEach)
  const tenth = Math.ceil((shape.conversations * callsInEach * 2) / 10)
  const lanes: ToolhookLane[] = []
  const first: number[] = []
  const last: number[] = []

  for (let round = 0; round <= lab.options.rounds; round++) {
    const call = (number: number): Call => ({
      ...usualCall(number),
      ...conversation(round * shape.conversations + (number % shape.conversations)),
      ...shape.shared,
    })
    // So few are open that the first tenth has as many terminal events as the last, give or take 2%.
    const lane = new ToolhookLane(server, pairs({ call, openCalls: 40 }))
    const [early, , late] = [await lane.send(tenth), await lane.send(tenth * 8), await lane.send(tenth)]
    lanes.push(lane)
    if (round === 0) continue
    first.push(early.perSecond)
    last.push(late.perSecond)
  }

  const name = `${server.name}: ${quantity(callsInEach)} ${shape.name}`
  return [
    note(`${name}: first and last tenth`, `${quantity(median(first), '/s')}, ${quantity(median(last), '/s')}`),
    atMost(`${name}: slowdown`, medianRatio(first, last), 1.5, 'x'),
    await storedCalls(server, lanes, name),
  ]
}

export const growth: Scenario = {
  summary: 'One conversation as it grows, and one id as it is reused',

  run: (lab) =>
    lab.onEachStore(async (store) => {
      const figures: Figure[] = []
      for (const shape of SHAPES) figures.push(...(await grow(lab, await lab.toolhook(store), shape)))
      return figures
    }),
}
