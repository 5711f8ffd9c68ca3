import { STEADY_RATE, sendSteadily, steadyRuns } from '../fixtures/steady-load.ts'
import { note, quantity, spread, under } from '../report/figures.ts'
import { percentile } from '../report/statistics.ts'
import type { Scenario } from './scenario.ts'

export const latency: Scenario = {
  summary: `Acknowledgements at a fixed ${quantity(STEADY_RATE)} events/s, with retention running`,

  async run(lab) {
    const runs = await steadyRuns(lab)
    const limit = await lab.peer('bare-fastify')
    return [
      note(limit.name, spread((await sendSteadily(lab, limit, 5)).latencies)),
      ...runs.flatMap(({ name, latencies, sent, samples }) => [
        note(name, spread(latencies)),
        under(`${name}: p99`, percentile(latencies, 99), 10, 'ms'),
        under(
          `${name}: calls left at the end, against those sent`,
          Number(samples.at(-1)?.calls) / (sent / 2),
          0.5,
          'x',
        ),
      ]),
    ]
  },
}
