import { awaitsApproval, type Call, endingOf } from '../../lifecycle/call.ts'
import type { TerminalStatus } from '../../platform/wire.ts'
import type { Tally } from '../../store/contract.ts'
import { HOUR, MINUTE } from '../../support/units.ts'

// These three are named `<measure> <tool's name as JSON>`.
export const TOTALS = 'totals'
export const OUTCOMES = 'tools'
export const DURATIONS = 'durations'

/** Among the outcomes, beside the statuses. */
export const TOOL_FAILED = 'toolFailed'

export const BY_PERIOD = 'periods'
export const BY_APPROVAL = 'approvals'

/** To a multiple of 1, 2 or 5 times a power of ten, within 2%. So there are few of them, and round ones stay exact. */
export function roundedDuration(ms: number): number {
  const widest = Math.max(1, ms / 25)
  const power = 10 ** Math.floor(Math.log10(widest))
  const step = power * (widest >= 5 * power ? 5 : widest >= 2 * power ? 2 : 1)
  return Math.round(ms / step) * step
}

export function periodName(length: number, time: number, status: TerminalStatus): string {
  return `${length === HOUR ? 'h' : 'm'}${Math.floor(time / length)} ${status}`
}

export function toolTally(group: string, measure: string | number, { countsByName, toolName }: Call): Tally {
  return { group, name: `${measure} ${JSON.stringify(countsByName ? toolName : null)}` }
}

export function parseToolTally(name: string): [measure: string, toolName: string | null] {
  const space = name.indexOf(' ')
  return [name.slice(0, space), JSON.parse(name.slice(space + 1))]
}

export function talliesOf(call: Call): readonly Tally[] {
  const tallies = [toolTally(TOTALS, 'all', call)]
  if (awaitsApproval(call))
    tallies.push({ group: BY_APPROVAL, name: call.wasOverdue && !call.execution ? 'expired' : 'live' })
  const ending = endingOf(call)
  if (!ending) return tallies
  const status = ending.status as TerminalStatus
  tallies.push(
    { group: BY_PERIOD, name: periodName(MINUTE, ending.receivedAt, status) },
    { group: BY_PERIOD, name: periodName(HOUR, ending.receivedAt, status) },
    toolTally(OUTCOMES, status, call),
  )
  if (status === 'COMPLETED' && call.execution?.state === 'failed') tallies.push(toolTally(OUTCOMES, TOOL_FAILED, call))
  const duration = Number(ending.executionTimeMs)
  if (duration > 0) tallies.push(toolTally(DURATIONS, roundedDuration(duration), call))
  return tallies
}
