// Every call is in exactly one state index, so their unions serve four filters, and their sizes give the totals.
import { awaitedSince, type Call, idleSince, isClientTool, statusOf } from '../lifecycle/call.js'
import { phaseOf, STATUSES, type Status } from '../schemas/vocabulary.js'
import type { Index } from '../store/contract.js'
import { timeOf } from '../store/ids.js'

export interface State {
  readonly status: Status
  readonly isClientTool: boolean
  readonly overdue: boolean
}

/**
 * A fresh call began with its started event, and has not changed since, as most open calls have not.
 * The time in its key then tells when it stalls and when it expires, so it needs no other entry for those.
 */
type Condition = 'usual' | 'fresh' | 'overdue'

export interface StateIndex extends Index, State {
  readonly condition: Condition
}

/** How much later than its event's receipt a fresh call's key may be, and so how late it may be seen to stall. */
const FRESH_WITHIN_MS = 100

function conditionsOf(status: Status): Condition[] {
  if (phaseOf(status) === 'terminal' || status === 'PENDING') return ['usual']
  return status === 'EXECUTING' ? ['fresh', 'usual', 'overdue'] : ['usual', 'overdue']
}

export const STATE_INDEXES: readonly StateIndex[] = STATUSES.flatMap((status) =>
  [false, true].flatMap((isClientTool) =>
    conditionsOf(status).map((condition) => {
      const value = `${status}${isClientTool ? '.client' : ''}${condition === 'usual' ? '' : `.${condition}`}`
      return { name: 'state', value, status, isClientTool, overdue: condition === 'overdue', condition }
    }),
  ),
)

const INDEXES_BY_STATUS = new Map(
  STATUSES.map((status) => [status, STATE_INDEXES.filter((index) => index.status === status)]),
)

export const FRESH = STATE_INDEXES.filter(({ condition }) => condition === 'fresh')

function conditionOf(call: Call): Condition {
  const opening = awaitedSince(call)
  if (!opening) return 'usual'
  if (call.wasOverdue) return 'overdue'
  const createdAt = timeOf(call.key)
  const isUnchanged = (idleSince(call) ?? Number.POSITIVE_INFINITY) <= createdAt
  const isFresh = opening.status === 'EXECUTING' && isUnchanged && createdAt - opening.receivedAt <= FRESH_WITHIN_MS
  return isFresh ? 'fresh' : 'usual'
}

export function stateIndexOf(call: Call): StateIndex {
  const status = statusOf(call)
  const isClient = isClientTool(call)
  const condition = conditionOf(call)
  return INDEXES_BY_STATUS.get(status)?.find(
    (index) => index.isClientTool === isClient && index.condition === condition,
  ) as StateIndex
}
