import type { Static } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import { OneOf } from '../support/schema/building-blocks.ts'

export type DeliveryAnswer = Static<typeof DeliveryAnswer>
export const DeliveryAnswer = Type.Object({
  outcome: OneOf(['recorded', 'duplicate', 'conflict', 'ignored']),
  callKey: Type.Optional(Type.String()),
})
