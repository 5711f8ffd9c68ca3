// To add a filter, give it a field in `CallFilters` and a row in `FILTERS`.
import type { Static } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import type { Call } from '../lifecycle/call.ts'
import { anomaliesOf, isClientTool, statusOf } from '../lifecycle/call.ts'
import { ANOMALIES, EXECUTION_STATES, PHASES, phaseOf, STATUSES, SUBMISSION_STATES } from '../lifecycle/vocabulary.ts'
import type { Index } from '../store/contract.ts'
import { positionAt } from '../store/ids.ts'
import { OneOf } from '../support/schema/building-blocks.ts'
import type { IndexedField } from './indexes.ts'
import { anomalyIndex, executionIndex, fieldIndex, submissionIndex } from './indexes.ts'
import { readMoment } from './moment.ts'
import type { State } from './states.ts'
import { textSearch } from './text-search.ts'

export type CallFilters = Static<typeof CallFilters>
export const CallFilters = Type.Object({
  conversationKey: Type.Optional(Type.String()),
  runId: Type.Optional(Type.String()),
  toolCallId: Type.Optional(Type.String()),
  toolName: Type.Optional(Type.String()),
  userId: Type.Optional(Type.String()),
  status: Type.Optional(OneOf(STATUSES)),
  phase: Type.Optional(OneOf(PHASES)),
  overdue: Type.Optional(Type.Boolean()),
  isClientTool: Type.Optional(Type.Boolean()),
  submission: Type.Optional(OneOf(SUBMISSION_STATES, { description: "The state of the call's result" })),
  execution: Type.Optional(OneOf(EXECUTION_STATES, { description: "The state of toolhook's running of the tool" })),
  anomaly: Type.Optional(OneOf(ANOMALIES)),
  since: Type.Optional(
    Type.String({ description: 'By `createdAt`: RFC 3339, a date (UTC), or a duration ago, such as `2h`' }),
  ),
  until: Type.Optional(Type.String({ description: 'Likewise, and exclusive' })),
  q: Type.Optional(
    Type.String({
      maxLength: 1000,
      expected: 'text of up to 1000 characters',
      description: 'A literal part of a string or a number in the arguments or the result, in any letter case',
    }),
  ),
})
type Wanted = Required<CallFilters>

/** What one filter asks. The more that it says beside a test of the call, the fewer calls are read. */
interface Condition {
  readonly ofState?: (state: State) => boolean
  readonly ofCall?: (call: Call) => boolean
  /** Asked last, and of the call as readers see it. Masking is costly, so the stored call must pass first. */
  readonly ofShown?: (call: Call) => boolean
  /** It holds every match. */
  readonly index?: Index
  readonly keysFrom?: string
  readonly keysBelow?: string
}

const byField =
  (field: IndexedField) =>
  (wanted: string): Condition => ({ ofCall: (call) => call[field] === wanted, index: fieldIndex(field, wanted) })

const FILTERS: { readonly [Name in keyof Wanted]: (wanted: Wanted[Name]) => Condition } = {
  conversationKey: byField('conversationKey'),
  runId: byField('runId'),
  toolCallId: byField('toolCallId'),
  toolName: byField('toolName'),
  userId: byField('userId'),
  status: (wanted) => ({ ofState: ({ status }) => status === wanted }),
  phase: (wanted) => ({ ofState: ({ status }) => phaseOf(status) === wanted }),
  overdue: (wanted) => ({ ofState: ({ overdue }) => overdue === wanted }),
  isClientTool: (wanted) => ({ ofState: (state) => state.isClientTool === wanted }),
  submission: (wanted) => ({
    ofCall: ({ submission }) => submission?.state === wanted,
    index: submissionIndex(wanted),
  }),
  execution: (wanted) => ({ ofCall: ({ execution }) => execution?.state === wanted, index: executionIndex(wanted) }),
  anomaly: (wanted) => ({ ofCall: (call) => anomaliesOf(call).includes(wanted), index: anomalyIndex(wanted) }),
  since: (wanted) => ({ keysFrom: positionAt(readMoment('since', wanted, Date.now())) }),
  until: (wanted) => ({ keysBelow: positionAt(readMoment('until', wanted, Date.now())) }),
  q: (wanted) => (wanted.trim() ? { ofShown: textSearch(wanted.trim()) } : {}),
}

/** The filters of one request. */
export class Selection {
  readonly overdue: boolean | undefined
  readonly keysFrom: string | undefined
  readonly keysBelow: string | undefined
  readonly #conditions: readonly Condition[]

  /** Throws for a value that cannot be read. */
  constructor(filters: CallFilters) {
    this.overdue = filters.overdue
    this.#conditions = Object.entries(filters).map(([name, wanted]) => FILTERS[name as keyof Wanted](wanted as never))
    this.keysFrom = this.#conditions.find(({ keysFrom }) => keysFrom)?.keysFrom
    this.keysBelow = this.#conditions.find(({ keysBelow }) => keysBelow)?.keysBelow
  }

  get indexes(): Index[] {
    return this.#conditions.flatMap(({ index }) => index ?? [])
  }

  allows(state: State): boolean {
    return this.#conditions.every(({ ofState }) => ofState?.(state) ?? true)
  }

  /** The bounds on keys are left to whoever reads the indexes. */
  matches(call: Call, overdue = false, shown = (stored: Call): Call => stored): boolean {
    return (
      !call.erased &&
      this.allows({ status: statusOf(call), isClientTool: isClientTool(call), overdue }) &&
      this.#conditions.every(({ ofCall }) => ofCall?.(call) ?? true) &&
      this.#conditions.every(({ ofShown }) => !ofShown || (ofShown(call) && ofShown(shown(call))))
    )
  }
}
