import { STATUSES, SUBMISSION_STATES } from '../../lifecycle/vocabulary.ts'
import { isoTime } from '../../platform/timestamp.ts'
import { TERMINAL_STATUSES } from '../../platform/wire.ts'
import type { Database } from '../../store/database.ts'
import { timeOf } from '../../store/ids.ts'
import { scanMembers } from '../../store/paging.ts'
import { HOUR, MINUTE } from '../../support/units.ts'
import type { Calls } from '../calls.ts'
import { QUEUED_SINCE, submissionIndex, WITHOUT_CONVERSATION } from '../indexes.ts'
import { STATE_INDEXES, type StateIndex } from '../states.ts'
import type { Outcomes, Period, Stats, ToolStats } from './schemas.ts'
import { BY_PERIOD, BY_TOOL, durationOfStep, parseToolTally, periodName } from './tallies.ts'

export type Totals = Omit<Stats, 'quarantined' | 'tools' | 'lastHour' | 'lastDay'>

const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0)

function countEach<Name extends string>(
  names: readonly Name[],
  count: (name: Name) => number | undefined,
): Record<Name, number> {
  return Object.fromEntries(names.map((name) => [name, count(name) ?? 0])) as Record<Name, number>
}

export async function readTotals(database: Database): Promise<Totals> {
  const [ofStates, [withoutConversation = 0, ...ofSubmissions], [oldestQueued]] = await Promise.all([
    database.sizes(STATE_INDEXES),
    database.sizes([WITHOUT_CONVERSATION, ...SUBMISSION_STATES.map(submissionIndex)]),
    scanMembers(database, { indexes: [QUEUED_SINCE], limit: 1 }),
  ])
  const countWhere = (holds: (state: StateIndex) => boolean): number =>
    sum(ofStates.filter((_, n) => holds(STATE_INDEXES[n] as StateIndex)))
  return {
    total: sum(ofStates),
    byStatus: countEach(STATUSES, (status) => countWhere((state) => state.status === status)),
    bySubmission: countEach(SUBMISSION_STATES, (state) => ofSubmissions[SUBMISSION_STATES.indexOf(state)]),
    overdue: countWhere(({ overdue }) => overdue),
    withoutConversation,
    oldestQueuedAt: oldestQueued ? isoTime(timeOf(oldestQueued)) : null,
  }
}

function percentile(steps: readonly [step: number, count: number][], share: number): number | null {
  let left = Math.ceil(sum(steps.map(([, count]) => count)) * share)
  for (const [step, count] of steps) {
    left -= count
    if (left <= 0) return durationOfStep(step)
  }
  return null
}

function toolStats(toolName: string | null, measures: ReadonlyMap<string, number>): ToolStats {
  const byStatus: Outcomes = countEach(TERMINAL_STATUSES, (status) => measures.get(status))
  const count = sum(Object.values(byStatus))
  const steps = [...measures]
    .map(([measure, times]): [number, number] => [Number(measure), times])
    .filter(([step]) => !Number.isNaN(step))
    .sort(([a], [b]) => a - b)
  const failureRate = (byStatus.FAILED + byStatus.TIMED_OUT) / count
  return { toolName, count, byStatus, failureRate, p50Ms: percentile(steps, 0.5), p95Ms: percentile(steps, 0.95) }
}

export async function readToolStats(database: Database): Promise<ToolStats[]> {
  const byTool = new Map<string | null, Map<string, number>>()
  for (const [name, count] of await database.tallies(BY_TOOL)) {
    const [measure, toolName] = parseToolTally(name)
    byTool.getOrInsertComputed(toolName, () => new Map()).set(measure, count)
  }
  return Array.from(byTool, ([toolName, measures]) => toolStats(toolName, measures)).sort((a, b) => b.count - a.count)
}

async function readPeriods(database: Database, length: number, count: number): Promise<Period[]> {
  const current = Math.floor(Date.now() / length)
  const starts = Array.from({ length: count }, (_, n) => (current - count + 1 + n) * length)
  const names = starts.flatMap((start) => TERMINAL_STATUSES.map((status) => periodName(length, start, status)))
  const tallies = await database.tallies(BY_PERIOD, names)
  return starts.map((start) => ({
    from: isoTime(start),
    byStatus: countEach(TERMINAL_STATUSES, (status) => tallies.get(periodName(length, start, status))),
  }))
}

export async function readStats(database: Database): Promise<Omit<Stats, 'quarantined'>> {
  const [totals, tools, lastHour, lastDay] = await Promise.all([
    readTotals(database),
    readToolStats(database),
    readPeriods(database, MINUTE, 60),
    readPeriods(database, HOUR, 24),
  ])
  return { ...totals, tools, lastHour, lastDay }
}

/** Tools whose calls have all gone give up their place among the named ones, and other replicas' tools take theirs. */
export async function refreshNamedTools(database: Database, calls: Calls): Promise<boolean> {
  calls.namedTools.replace((await readToolStats(database)).flatMap(({ toolName }) => toolName ?? []))
  return false
}
