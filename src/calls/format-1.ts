// A call that format 1 stored is in only the indexes and tallies of that format. Saving it adds it to the others,
// so a new index needs no migration of its own: just a name that is not listed here.
import { type Call, endingOf } from '../lifecycle/call.ts'
import type { Index, IndexRows } from '../store/contract.ts'
import { OUTCOMES, toolTally } from './statistics/tallies.ts'

const INDEX_NAMES = new Set(['state', 'calls', 'conv', 'run', 'id', 'tool', 'result', 'family'])
const TALLY_GROUPS = new Set(['tools', 'periods'])

/** It tallied a duration among its tool's outcomes, by steps that are each 20% longer than the last. */
const STEP_GROWTH = 1.2

export function durationOfStep(step: number): number {
  return Math.round(STEP_GROWTH ** step)
}

export function wasInFormat1({ name }: Index): boolean {
  return INDEX_NAMES.has(name)
}

export function rowsInFormat1(call: Call, rows: IndexRows): IndexRows {
  const tallies = rows.tallies.filter(({ group }) => TALLY_GROUPS.has(group))
  const duration = Number(endingOf(call)?.executionTimeMs)
  if (duration > 0) tallies.push(toolTally(OUTCOMES, Math.round(Math.log(duration) / Math.log(STEP_GROWTH)), call))
  return { entries: rows.entries.filter(wasInFormat1), tallies }
}
