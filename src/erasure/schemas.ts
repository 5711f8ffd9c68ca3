import type { Static } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'

const Id = Type.Optional(Type.String({ minLength: 1 }))

export type ErasureRequest = Static<typeof ErasureRequest>
export const ErasureRequest = Type.Object(
  { userId: Id, conversationKey: Id },
  { additionalProperties: false, description: 'Exactly one of the two' },
)

export type ErasureReport = Static<typeof ErasureReport>
export const ErasureReport = Type.Object({
  calls: Type.Integer(),
  deliveries: Type.Integer({ description: 'Those that were in quarantine' }),
})
