import { filledStores } from '../fixtures/filled-stores.ts'
import { race } from '../load/lane.ts'
import { atMost, type Figure, quantity, throughput } from '../report/figures.ts'
import { medianRatio } from '../report/statistics.ts'
import type { Scenario } from './scenario.ts'

/** A round adds a tenth to the smaller store, so that it stays the smaller by far. */
const EVENTS_PER_ROUND = 20_000

export const million: Scenario = {
  summary: 'Ingest with 1,000,000 calls retained, against 100,000',

  async run(lab) {
    const figures: Figure[] = []
    for (const { small, large } of await filledStores(lab.options)) {
      await race([small.lane, large.lane], lab.options.rounds, (lane) => lane.send(lab.scaled(EVENTS_PER_ROUND)))
      figures.push(
        ...[small, large].map(({ server, calls, lane }) =>
          throughput(`${server.name}: ${quantity(calls)} calls`, lane),
        ),
        atMost(`${large.server.name}: slowdown`, medianRatio(small.lane.rates, large.lane.rates), 1.5, 'x'),
      )
    }
    return figures
  },
}
