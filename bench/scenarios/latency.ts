import { type Sample, STEADY_RATE, sendSteadily, steadyRuns } from '../fixtures/steady-load.ts'
import { atLeast, note, quantity, spread, under } from '../report/figures.ts'
import { percentile } from '../report/statistics.ts'
import type { Scenario } from './scenario.ts'

function timesShrunk(samples: Sample[]): number {
  return samples.filter(({ diskBytes }, index) => diskBytes < (samples[index - 1]?.diskBytes ?? 0)).length
}

export const latency: Scenario = {
  summary: `Acknowledgements at a fixed ${quantity(STEADY_RATE)} events/s, with retention running`,

  async run(lab) {
    const runs = await steadyRuns(lab)
    const limit = await lab.peer('bare-fastify')
    return [
      note(limit.name, spread(await sendSteadily(lab, limit, 5))),
      ...runs.flatMap(({ name, latencies, samples }) => [
        note(name, spread(latencies)),
        under(`${name}: p99`, percentile(latencies, 99), 10, 'ms'),
        // SQLite reuses its pages, so only Redis has a file to rewrite.
        ...(samples[0]?.redis ? [atLeast(`${name}: rewrites seen meanwhile`, timesShrunk(samples), 1, '')] : []),
      ]),
    ]
  },
}
