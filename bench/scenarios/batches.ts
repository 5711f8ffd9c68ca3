import { contests } from '../fixtures/contest.ts'
import { pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

const SIZE = 100

export const batches: Scenario = {
  summary: `Batches of ${SIZE} events, against the same events one by one`,
  run: (lab) =>
    contests(lab, {
      side: { name: `batches of ${SIZE}`, workload: pairs(), batchSize: SIZE },
      against: { name: 'single events', workload: pairs() },
      target: 2.5,
    }),
}
