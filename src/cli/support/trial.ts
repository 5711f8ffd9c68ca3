import type { Settings } from '../../config/settings.ts'
import { attempt, decodeBody, parseJson, Unreadable } from '../../support/json/parse.ts'
import { type EnvelopeSetting, envelopeFrom, OpenEnvelope } from '../../webhooks/envelope.ts'
import { type Reading, readDelivery } from '../../webhooks/read-delivery.ts'
import type { Headers } from './options.ts'

export interface Capture {
  readonly bytes: Buffer
  readonly headers: Headers
}

/** What the service would make of a captured delivery. */
export interface Trial {
  readonly reading: Reading | Unreadable | undefined
  /** What each setting finds. For the payload, that is where it is. */
  readonly values: Partial<Record<EnvelopeSetting, string | null>>
}

/** A time of receipt that equals no other, so that falling back to it shows. */
const NO_TIME = Number.NaN

export function pointerTo(path: readonly string[]): string {
  return path.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')
}

export function holdsToolCall(value: unknown): boolean {
  const { toolCall, tool_call } = Object(value)
  return (toolCall ?? tool_call ?? null) !== null
}

export function tryReading({ bytes, headers }: Capture, settings: Pick<Settings, EnvelopeSetting>): Trial {
  const body = attempt(() => parseJson(decodeBody(bytes)))
  if (body instanceof Unreadable) return { reading: body, values: {} }
  const envelope = envelopeFrom(settings)
  const reading = attempt(() => readDelivery(envelope, { bytes, headers, receivedAt: NO_TIME }))
  const opened = new OpenEnvelope(envelope, { ...body, value: JSON.parse(body.text) }, headers)
  const isTimeUnreadable = reading && !(reading instanceof Unreadable) && Number.isNaN(reading.event.occurredAt)
  return {
    reading,
    values: {
      ENVELOPE_PAYLOAD: holdsToolCall(opened.payload) ? pointerTo(opened.payloadPath) || 'the body itself' : null,
      ENVELOPE_EVENT_NAME: opened.text('ENVELOPE_EVENT_NAME'),
      ENVELOPE_EVENT_ID: opened.text('ENVELOPE_EVENT_ID'),
      ENVELOPE_TIME: isTimeUnreadable ? null : opened.text('ENVELOPE_TIME'),
      ENVELOPE_CONVERSATION: opened.text('ENVELOPE_CONVERSATION'),
      ENVELOPE_RUN: opened.text('ENVELOPE_RUN'),
      ENVELOPE_USER: opened.text('ENVELOPE_USER'),
    },
  }
}
