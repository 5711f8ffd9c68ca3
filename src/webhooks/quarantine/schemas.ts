import { type Static, Type } from '@sinclair/typebox'
import { NextCursor } from '../../server/responses.ts'
import { Nullable, Time } from '../../support/schema/building-blocks.ts'

export type QuarantinedDelivery = Static<typeof QuarantinedDelivery>
export const QuarantinedDelivery = Type.Object({
  id: Type.String(),
  receivedAt: Time,
  reason: Type.String(),
  callKey: Nullable(Type.String(), { description: 'The call that has no room for this conflicting event' }),
  headers: Type.Record(Type.String(), Type.String(), { description: 'Without credentials or signatures' }),
  batch: Nullable(
    Type.Object({
      index: Type.Integer(),
      wrapper: Type.String({ description: "The JSON around the batch's events, without them" }),
    }),
    { description: 'Where it stood, if it came in a batch' },
  ),
  body: Type.String(),
})

export type QuarantinePage = Static<typeof QuarantinePage>
export const QuarantinePage = Type.Object({ deliveries: Type.Array(QuarantinedDelivery), nextCursor: NextCursor })

export type ReplayReport = Static<typeof ReplayReport>
export const ReplayReport = Type.Object({
  replayed: Type.Integer({ description: 'Events that left quarantine for a call' }),
  remaining: Type.Integer({ description: 'Deliveries that are still there' }),
  ignored: Type.Integer({ description: 'Those of them that the present settings ignore' }),
  moved: Type.Integer({ description: 'Calls that were moved to their conversation' }),
  corrected: Type.Integer({ description: 'Other calls whose events now read differently' }),
})
