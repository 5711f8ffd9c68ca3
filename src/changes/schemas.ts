import type { Static } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import { CallFilters } from '../calls/filters.ts'
import { CallView } from '../calls/schemas.ts'
import { CHANGE_TYPES } from '../lifecycle/vocabulary.ts'
import { OneOf } from '../support/schema/building-blocks.ts'

export type StreamedChange = Static<typeof StreamedChange>
export const StreamedChange = Type.Object({ type: OneOf(CHANGE_TYPES), call: CallView })

export type StreamQuery = Static<typeof StreamQuery>
export const StreamQuery = Type.Pick(CallFilters, ['conversationKey', 'toolName', 'isClientTool'], {
  additionalProperties: false,
})
