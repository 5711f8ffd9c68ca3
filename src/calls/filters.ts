// To add a filter, give it a field in `CallFilters` and a row in `FILTERS`.
import type { Static } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import type { Call } from '../lifecycle/call.ts'
import { isClientTool, statusOf } from '../lifecycle/call.ts'
import { EXECUTION_STATES, PHASES, phaseOf, STATUSES, SUBMISSION_STATES } from '../lifecycle/vocabulary.ts'
import type { Index } from '../store/contract.ts'
import { OneOf } from '../support/schema/building-blocks.ts'
import type { IndexedField } from './indexes.ts'
import { executionIndex, fieldIndex, submissionIndex } from './indexes.ts'
import type { State } from './states.ts'

export type CallFilters = Static<typeof CallFilters>
export const CallFilters = Type.Object({
  conversationKey: Type.Optional(Type.String()),
  runId: Type.Optional(Type.String()),
  toolCallId: Type.Optional(Type.String()),
  toolName: Type.Optional(Type.String()),
  status: Type.Optional(OneOf(STATUSES)),
  phase: Type.Optional(OneOf(PHASES)),
  overdue: Type.Optional(Type.Boolean()),
  isClientTool: Type.Optional(Type.Boolean()),
  submission: Type.Optional(OneOf(SUBMISSION_STATES, { description: "The state of the call's result" })),
  execution: Type.Optional(OneOf(EXECUTION_STATES, { description: "The state of toolhook's running of the tool" })),
})

type Wanted = Required<CallFilters>

/** A filter asks either about the call's state, or about the call, and then it may have an index. */
interface Filter<Value> {
  readonly ofState?: (state: State) => Value
  readonly ofCall?: (call: Call) => Value | null | undefined
  readonly index?: (wanted: Value) => Index
}

const byField = (field: IndexedField): Filter<string> => ({
  ofCall: (call) => call[field],
  index: (wanted) => fieldIndex(field, wanted),
})

const FILTERS: { readonly [Name in keyof Wanted]: Filter<Wanted[Name]> } = {
  conversationKey: byField('conversationKey'),
  runId: byField('runId'),
  toolCallId: byField('toolCallId'),
  toolName: byField('toolName'),
  status: { ofState: ({ status }) => status },
  phase: { ofState: ({ status }) => phaseOf(status) },
  overdue: { ofState: ({ overdue }) => overdue },
  isClientTool: { ofState: (state) => state.isClientTool },
  submission: { ofCall: ({ submission }) => submission?.state, index: submissionIndex },
  execution: { ofCall: ({ execution }) => execution?.state, index: executionIndex },
}

/** The filters of one request. */
export class Selection {
  readonly #given: readonly [filter: Filter<unknown>, wanted: unknown][]

  constructor(filters: CallFilters) {
    this.#given = Object.entries(filters).map(([name, wanted]) => [
      FILTERS[name as keyof Wanted] as Filter<unknown>,
      wanted,
    ])
  }

  /** Each of these holds every match. */
  get indexes(): Index[] {
    return this.#given.flatMap(([{ index }, wanted]) => index?.(wanted) ?? [])
  }

  allows(state: State): boolean {
    return this.#given.every(([{ ofState }, wanted]) => !ofState || ofState(state) === wanted)
  }

  matches(call: Call, overdue = false): boolean {
    return (
      this.#given.every(([{ ofCall }, wanted]) => !ofCall || ofCall(call) === wanted) &&
      this.allows({ status: statusOf(call), isClientTool: isClientTool(call), overdue })
    )
  }
}
