import { TERMINAL_STATUSES } from '../../platform/wire.ts'
import type { Database } from '../../store/database.ts'
import type { Calls } from '../calls.ts'
import { durationOfStep } from '../format-1.ts'
import { countEach, sum } from './counting.ts'
import type { ToolStats, ToolTotal } from './schemas.ts'
import { DURATIONS, OUTCOMES, parseToolTally, TOOL_FAILED, TOTALS } from './tallies.ts'

type Measures = ReadonlyMap<string, number>
type Durations = readonly (readonly [ms: number, count: number])[]

async function readByTool(database: Database, group: string): Promise<Map<string | null, Measures>> {
  const byTool = new Map<string | null, Map<string, number>>()
  for (const [name, count] of await database.tallies(group)) {
    const [measure, toolName] = parseToolTally(name)
    byTool.getOrInsertComputed(toolName, () => new Map()).set(measure, count)
  }
  return byTool
}

/** Shortest first. The steps among the outcomes are of calls that the migration has yet to reach. */
function durationsIn(outcomes: Measures, durations: Measures = new Map()): Durations {
  return [
    ...Array.from(durations, ([ms, count]) => [Number(ms), count] as const),
    ...Array.from(outcomes, ([step, count]) => [durationOfStep(Number(step)), count] as const),
  ]
    .filter(([ms]) => !Number.isNaN(ms))
    .sort(([a], [b]) => a - b)
}

function percentile(durations: Durations, share: number): number | null {
  let left = Math.ceil(sum(durations.map(([, count]) => count)) * share)
  for (const [ms, count] of durations) {
    left -= count
    if (left <= 0) return ms
  }
  return null
}

function toolStats(toolName: string | null, outcomes: Measures, durations: Durations): ToolStats {
  const byStatus = countEach(TERMINAL_STATUSES, (status) => outcomes.get(status))
  const count = sum(Object.values(byStatus))
  const failureRate = (byStatus.FAILED + byStatus.TIMED_OUT) / count
  return {
    toolName,
    count,
    byStatus,
    failureRate,
    toolFailed: outcomes.get(TOOL_FAILED) ?? 0,
    p50Ms: percentile(durations, 0.5),
    p95Ms: percentile(durations, 0.95),
  }
}

export async function readToolStats(database: Database): Promise<ToolStats[]> {
  const [outcomes, durations] = await Promise.all([readByTool(database, OUTCOMES), readByTool(database, DURATIONS)])
  return Array.from(outcomes, ([toolName, ofTool]) =>
    toolStats(toolName, ofTool, durationsIn(ofTool, durations.get(toolName))),
  ).sort((a, b) => b.count - a.count)
}

export async function readToolTotals(database: Database): Promise<ToolTotal[]> {
  const totals = await database.tallies(TOTALS)
  return Array.from(totals, ([name, total]) => ({ toolName: parseToolTally(name)[1], total })).sort(
    (a, b) => b.total - a.total,
  )
}

/** Tools whose calls have all gone give up their place among the named ones, and other replicas' tools take theirs. */
export async function refreshNamedTools(database: Database, calls: Calls): Promise<boolean> {
  calls.namedTools.replace((await readToolTotals(database)).flatMap(({ toolName }) => toolName ?? []))
  return false
}
