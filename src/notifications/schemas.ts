import type { Static } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import { CallView } from '../calls/schemas.ts'
import { CHANGE_TYPES } from '../lifecycle/vocabulary.ts'
import { JsonObject, OneOf } from '../support/schema/building-blocks.ts'

export type Notification = Static<typeof Notification>
export const Notification = Type.Object({
  type: OneOf(CHANGE_TYPES),
  text: Type.String(),
  call: Type.Object({
    ...Type.Pick(CallView, ['key', 'toolCallId', 'toolName', 'conversationKey', 'status', 'requiresApprovalAt'])
      .properties,
    arguments: Type.Optional(JsonObject),
  }),
})
