import { STATUSES, SUBMISSION_STATES } from '../../lifecycle/vocabulary.ts'
import { isoTime } from '../../platform/timestamp.ts'
import { TERMINAL_STATUSES } from '../../platform/wire.ts'
import type { Database } from '../../store/database.ts'
import { timeOf } from '../../store/ids.ts'
import { scanMembers } from '../../store/paging.ts'
import { HOUR, MINUTE } from '../../support/units.ts'
import { QUEUED_SINCE, submissionIndex, WITHOUT_CONVERSATION } from '../indexes.ts'
import { STATE_INDEXES, type StateIndex } from '../states.ts'
import { countEach, sum } from './counting.ts'
import type { Period, Stats } from './schemas.ts'
import { BY_APPROVAL, BY_PERIOD, periodName } from './tallies.ts'
import { readToolStats, readToolTotals } from './tools.ts'

export type Totals = Pick<
  Stats,
  'total' | 'byStatus' | 'bySubmission' | 'overdue' | 'withoutConversation' | 'oldestQueuedAt'
>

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

export async function readStats(database: Database): Promise<Omit<Stats, 'quarantined' | 'hasApprovalUrl'>> {
  const [totals, byApproval, byTool, tools, lastHour, lastDay] = await Promise.all([
    readTotals(database),
    database.tallies(BY_APPROVAL),
    readToolTotals(database),
    readToolStats(database),
    readPeriods(database, MINUTE, 60),
    readPeriods(database, HOUR, 24),
  ])
  const approvals = countEach(['live', 'expired'], (name) => byApproval.get(name))
  return { ...totals, approvals, byTool, tools, lastHour, lastDay }
}
