import { attempt, Unreadable } from '../../support/json/parse.ts'
import { isRecord } from '../../support/json/values.ts'
import type { Reading } from '../delivery.ts'
import { Batch, MAX_BATCH_EVENTS } from '../reading/batch.ts'
import type { Envelope, EnvelopeSetting } from '../reading/envelope.ts'
import { OpenEnvelope } from '../reading/envelope.ts'
import { readUnpacked } from '../reading/read-delivery.ts'
import type { Unpacked } from '../reading/read-event.ts'
import { readTime } from '../reading/read-event.ts'
import type { ReadingSettings } from '../reading/rules.ts'
import { rulesFrom } from '../reading/rules.ts'
import { holdsToolCall } from '../reading/tool-calls.ts'
import type { Advice } from './schemas.ts'

/** What the service would make of an event. */
export interface Trial {
  readonly reading: Reading
  /** What each setting finds. For the payload, that is where it is. */
  readonly values: Partial<Record<EnvelopeSetting, string | null>>
}

export function pointerTo(path: readonly string[]): string {
  return path.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')
}

function valuesIn(envelope: Envelope, { delivery, body, wrapper }: Unpacked): Trial['values'] {
  const opened = new OpenEnvelope(envelope, body, delivery.headers, wrapper)
  const isPayload = isRecord(opened.payload?.toolCall ?? opened.payload?.tool_call)
  const time = opened.text('ENVELOPE_TIME')
  return {
    ENVELOPE_PAYLOAD: isPayload ? pointerTo(opened.payloadPath) || 'the body itself' : null,
    ENVELOPE_EVENT_NAME: opened.text('ENVELOPE_EVENT_NAME'),
    ENVELOPE_EVENT_ID: opened.text('ENVELOPE_EVENT_ID'),
    ENVELOPE_TIME: readTime(time) === undefined ? null : time,
    ENVELOPE_CONVERSATION: opened.text('ENVELOPE_CONVERSATION'),
    ENVELOPE_RUN: opened.text('ENVELOPE_RUN'),
    ENVELOPE_USER: opened.text('ENVELOPE_USER'),
  }
}

export function tryReading(event: Unpacked, settings: ReadingSettings): Trial {
  const rules = rulesFrom(settings)
  const values = attempt(() => valuesIn(rules.envelope, event))
  return { reading: readUnpacked(rules, event), values: values instanceof Unreadable ? {} : values }
}

export function outcomeOf(reading: Reading): Advice['outcome'] {
  if (reading.kind !== 'event') return reading.kind === 'ignored' ? 'ignored' : 'quarantined'
  return reading.subject.conversationKey === null ? 'no_conversation' : 'recorded'
}

const WORST_FIRST: readonly Advice['outcome'][] = ['quarantined', 'no_conversation', 'recorded', 'ignored']

/** The delivery itself or, of a batch, the event with a tool call that is most in need of a setting. */
export function eventToTry(whole: Unpacked, settings: ReadingSettings): Unpacked {
  const rules = rulesFrom(settings)
  const batch = attempt(() => Batch.in(rules, whole.delivery, whole.body))
  if (!(batch instanceof Batch)) return whole
  let worst = { event: whole, rank: WORST_FIRST.length }
  for (const event of batch.elements().take(MAX_BATCH_EVENTS)) {
    const rank = WORST_FIRST.indexOf(holdsToolCall(event.body.text) ? outcomeOf(readUnpacked(rules, event)) : 'ignored')
    if (rank < worst.rank) worst = { event, rank }
  }
  return worst.event
}
