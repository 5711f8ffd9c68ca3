import { type Static, Type } from '@sinclair/typebox'
import { NextCursor } from '../../server/responses.ts'
import { Time } from '../../support/schema/building-blocks.ts'

export type QuarantinedDelivery = Static<typeof QuarantinedDelivery>
export const QuarantinedDelivery = Type.Object({
  id: Type.String(),
  receivedAt: Time,
  reason: Type.String(),
  body: Type.String(),
})

export type QuarantinePage = Static<typeof QuarantinePage>
export const QuarantinePage = Type.Object({ deliveries: Type.Array(QuarantinedDelivery), nextCursor: NextCursor })

export type ReplayReport = Static<typeof ReplayReport>
export const ReplayReport = Type.Object({
  replayed: Type.Integer({ description: 'Deliveries that left quarantine' }),
  remaining: Type.Integer({ description: 'Deliveries that are still there' }),
  moved: Type.Integer({ description: 'Calls that were moved to their conversation' }),
})
