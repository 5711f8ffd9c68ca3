import { RETENTION, type Sample, STEADY_RATE, type SteadyRun, steadyRuns } from '../fixtures/steady-load.ts'
import { atLeast, atMost, type Figure, quantity, type Unit } from '../report/figures.ts'
import type { Scenario } from './scenario.ts'

/** What grows steadily from nothing comes out at 2. */
const LEVEL = 1.25
/** A store that kept nothing would be level too. */
const CALLS_IN_ONE_SECOND = STEADY_RATE / 2

function level({ name, samples }: SteadyRun, what: string, unit: Unit, read: (sample: Sample) => number): Figure {
  const values = samples.map(read)
  const half = Math.ceil(values.length / 2)
  const [early, late] = [Math.max(...values.slice(0, half)), Math.max(...values.slice(-half))]
  return atMost(`${name}: ${what}, from ${quantity(early, unit)} to ${quantity(late, unit)}`, late / early, LEVEL, 'x')
}

function levels(run: SteadyRun): Figure[] {
  return [
    atLeast(`${run.name}: calls at the end`, Number(run.samples.at(-1)?.calls), CALLS_IN_ONE_SECOND, ''),
    level(run, 'retained calls', '', ({ calls }) => calls),
    level(run, 'anonymous memory', 'MB', ({ anonymousBytes }) => anonymousBytes / 1e6),
    level(run, 'the store', 'MB', ({ storedBytes }) => storedBytes / 1e6),
    ...(run.samples[0]?.redisKeys === undefined ? [] : [level(run, 'keys', '', ({ redisKeys }) => Number(redisKeys))]),
  ]
}

export const levelling: Scenario = {
  summary: `Peaks in the second half of a steady load against the first, with RETENTION=${RETENTION}`,
  run: async (lab) => (await steadyRuns(lab)).flatMap(levels),
}
