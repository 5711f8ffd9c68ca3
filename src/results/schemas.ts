import type { Static } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import { EXPECTED_STATUSES, SUBMISSION_STATES } from '../lifecycle/vocabulary.ts'
import { OneOf } from '../support/schema/building-blocks.ts'

export type ResultReport = Static<typeof ResultReport>
export const ResultReport = Type.Object({
  toolCallId: Type.String(),
  callKey: Type.String(),
  state: OneOf(SUBMISSION_STATES),
  expectedStatus: OneOf(EXPECTED_STATUSES),
})

export type ResultsAnswer = Static<typeof ResultsAnswer>
export const ResultsAnswer = Type.Object({ results: Type.Array(ResultReport) })
