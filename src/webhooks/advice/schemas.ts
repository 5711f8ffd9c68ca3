import { type Static, Type } from '@sinclair/typebox'
import { Nullable, OneOf } from '../../support/schema/building-blocks.ts'

export const FOUND_BY = [
  'ENVELOPE_PAYLOAD',
  'ENVELOPE_EVENT_NAME',
  'ENVELOPE_EVENT_ID',
  'ENVELOPE_TIME',
  'ENVELOPE_CONVERSATION',
  'ENVELOPE_RUN',
  'ENVELOPE_USER',
] as const

export type Suggestion = Static<typeof Suggestion>
export const Suggestion = Type.Object({
  setting: OneOf(['ENVELOPE_BATCH', ...FOUND_BY]),
  place: Type.String({ description: 'The value to give it; empty where it should be unset' }),
  finds: Type.String({ description: 'What it then finds in the delivery' }),
  line: Type.String({ description: 'The setting as a line for .env or a shell' }),
})

export type Advice = Static<typeof Advice>
export const Advice = Type.Object({
  suggestions: Type.Array(Suggestion, { description: 'They go by the names of fields, so check what each finds' }),
  outcome: OneOf(['recorded', 'no_conversation', 'ignored', 'quarantined'], {
    description: 'What would become of the delivery with all of them set',
  }),
  reason: Nullable(Type.String(), { description: 'Why it would still be quarantined' }),
  conversationChoices: Type.Array(Suggestion, {
    description: 'If no name points to the conversation: the places that might hold it',
  }),
  ignore: Nullable(Type.Object({ eventName: Type.String(), line: Type.String() }), {
    description: 'If it seems to be another kind of event: IGNORE_EVENTS with its name, to set instead',
  }),
})

export type AdviceList = Static<typeof AdviceList>
export const AdviceList = Type.Object({
  advice: Type.Array(
    Type.Object({
      ...Advice.properties,
      deliveryIds: Type.Array(Type.String(), { description: 'The quarantined deliveries that it fits' }),
      callKeys: Type.Array(Type.String(), { description: 'The calls without a conversation that it fits' }),
    }),
    { description: 'What fits the most comes first' },
  ),
})
