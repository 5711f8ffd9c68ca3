import { type Call, endingOf } from '../../lifecycle/call.ts'
import type { TerminalStatus } from '../../platform/wire.ts'
import type { Tally } from '../../store/contract.ts'
import { HOUR, MINUTE } from '../../support/units.ts'

/** Named `<status or duration step> <tool's name as JSON>`. */
export const BY_TOOL = 'tools'
export const BY_PERIOD = 'periods'

/** Each step is 20% longer than the last, so a step's middle is within 10% of all in it. */
const DURATION_GROWTH = 1.2
const NONE: readonly Tally[] = []

export function durationOfStep(step: number): number {
  return Math.round(DURATION_GROWTH ** step)
}

export function periodName(length: number, time: number, status: TerminalStatus): string {
  return `${length === HOUR ? 'h' : 'm'}${Math.floor(time / length)} ${status}`
}

export function parseToolTally(name: string): [measure: string, toolName: string | null] {
  const space = name.indexOf(' ')
  return [name.slice(0, space), JSON.parse(name.slice(space + 1))]
}

export function talliesOf(call: Call): readonly Tally[] {
  const ending = endingOf(call)
  if (!ending) return NONE
  const status = ending.status as TerminalStatus
  const tool = JSON.stringify(call.countsByName ? call.toolName : null)
  const tallies = [
    { group: BY_PERIOD, name: periodName(MINUTE, ending.receivedAt, status) },
    { group: BY_PERIOD, name: periodName(HOUR, ending.receivedAt, status) },
    { group: BY_TOOL, name: `${status} ${tool}` },
  ]
  const duration = Number(ending.executionTimeMs)
  if (duration > 0)
    tallies.push({ group: BY_TOOL, name: `${Math.round(Math.log(duration) / Math.log(DURATION_GROWTH))} ${tool}` })
  return tallies
}
