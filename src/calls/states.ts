// Every call is in exactly one state index, so their unions serve four filters, and their sizes give the totals.
import { awaitedSince, type Call, idleSince, isClientTool, statusOf } from '../lifecycle/call.ts'
import { phaseOf, STATUSES, type Status } from '../lifecycle/vocabulary.ts'
import type { Index } from '../store/contract.ts'
import { timeOf } from '../store/ids.ts'

export interface State {
  readonly status: Status
  readonly isClientTool: boolean
  readonly overdue: boolean
}

/**
 * Most open calls are `just-started`: they began with their started event, and have not changed since.
 * The time in such a key tells when the call stalls and when it expires, so it needs no other entry for those.
 */
type Condition = 'usual' | 'just-started' | 'overdue'

export interface StateIndex extends Index, State {
  readonly condition: Condition
}

/** How much later than its event's receipt such a call's key may be, and so how late it may be seen to stall. */
const JUST_STARTED_WITHIN_MS = 100

const SUFFIXES: Record<Condition, string> = { usual: '', 'just-started': '.fresh', overdue: '.overdue' }

function conditionsOf(status: Status): Condition[] {
  if (phaseOf(status) === 'terminal' || status === 'PENDING') return ['usual']
  return status === 'EXECUTING' ? ['just-started', 'usual', 'overdue'] : ['usual', 'overdue']
}

export const STATE_INDEXES: readonly StateIndex[] = STATUSES.flatMap((status) =>
  [false, true].flatMap((isClientTool) =>
    conditionsOf(status).map((condition) => {
      const value = `${status}${isClientTool ? '.client' : ''}${SUFFIXES[condition]}`
      return { name: 'state', value, status, isClientTool, overdue: condition === 'overdue', condition }
    }),
  ),
)

const INDEXES_BY_STATUS = Map.groupBy(STATE_INDEXES, ({ status }) => status)

export const JUST_STARTED = STATE_INDEXES.filter(({ condition }) => condition === 'just-started')

function conditionOf(call: Call): Condition {
  const opening = awaitedSince(call)
  if (!opening || call.isDismissed) return 'usual'
  if (call.wasOverdue) return 'overdue'
  const createdAt = timeOf(call.key)
  const isUnchanged = (idleSince(call) ?? Number.POSITIVE_INFINITY) <= createdAt
  const isJustStarted =
    opening.status === 'EXECUTING' && isUnchanged && createdAt - opening.receivedAt <= JUST_STARTED_WITHIN_MS
  return isJustStarted ? 'just-started' : 'usual'
}

export function stateIndexOf(call: Call): StateIndex {
  const status = statusOf(call)
  const isClient = isClientTool(call)
  const condition = conditionOf(call)
  return INDEXES_BY_STATUS.get(status)?.find(
    (index) => index.isClientTool === isClient && index.condition === condition,
  ) as StateIndex
}
