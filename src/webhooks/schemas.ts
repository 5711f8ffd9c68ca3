import { type Static, Type } from '@sinclair/typebox'
import { OneOf } from '../support/schema/building-blocks.ts'

const OUTCOMES = ['recorded', 'duplicate', 'conflict', 'ignored'] as const
const callKey = Type.Optional(Type.String())

export type DeliveryAnswer = Static<typeof DeliveryAnswer>
export const DeliveryAnswer = Type.Object({ outcome: OneOf(OUTCOMES), callKey })

export type BatchAnswer = Static<typeof BatchAnswer>
export const BatchAnswer = Type.Object({
  outcomes: Type.Array(Type.Object({ outcome: OneOf([...OUTCOMES, 'quarantined']), callKey }), {
    description: 'One for each event of the batch, in its order',
  }),
})
