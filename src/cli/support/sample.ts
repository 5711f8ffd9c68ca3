import { type SimulatedCall, serverCall } from '../../simulator/calls.ts'
import { approvalRequired, completed, type Delivery, ended, started } from '../../simulator/deliveries.ts'
import type { JsonRecord } from '../../support/json/values.ts'
import { MINUTE } from '../../support/units.ts'
import type { Envelope, EnvelopeSetting } from '../../webhooks/reading/envelope.ts'
import type { Headers, SampleKind } from './options.ts'

export interface Parcel {
  readonly label: string
  readonly body: Buffer
  readonly headers: Headers
}

const STORIES: Record<SampleKind, (call: SimulatedCall) => Delivery[]> = {
  completed: (call) => [started(call), completed(call, { answer: 'Refunds are accepted for 30 days.' })],
  failed: (call) => [started(call), ended(call, { status: 'FAILED', executionTimeMs: 240 })],
  executing: (call) => [started(call)],
  approval: (call) => [approvalRequired(call, new Date(Date.now() + 5 * MINUTE))],
}

function put(target: JsonRecord, [key = '', ...rest]: readonly string[], value: unknown): void {
  if (rest.length === 0) target[key] = value
  else {
    target[key] ??= {}
    put(target[key] as JsonRecord, rest, value)
  }
}

/** Puts each value where the ENVELOPE_ settings look first. */
function wrap({ eventType, eventId, timestamp, context, payload }: Delivery, envelope: Envelope): Parcel {
  const values: Record<EnvelopeSetting, unknown> = {
    ENVELOPE_PAYLOAD: payload,
    ENVELOPE_EVENT_NAME: eventType,
    ENVELOPE_EVENT_ID: eventId,
    ENVELOPE_TIME: timestamp,
    ENVELOPE_CONVERSATION: context.conversationKey,
    ENVELOPE_RUN: context.runId,
    ENVELOPE_USER: context.userId,
  }
  const body: JsonRecord = {}
  const headers: Headers = {}
  for (const [row, value] of Object.entries(values)) {
    const [place] = envelope[row as EnvelopeSetting]
    if (place && 'path' in place) put(body, place.path, value)
    if (place && 'header' in place) headers[place.header] = String(value)
  }
  return { label: eventType, body: Buffer.from(JSON.stringify(body)), headers }
}

/** The deliveries of a new call. It is to a server tool, so that no tool handler runs it. */
export function sample(kind: SampleKind, envelope: Envelope): Parcel[] {
  const call = serverCall({ conversationKey: 'sample', name: 'sample_search' })
  return STORIES[kind](call).map((delivery) => wrap(delivery, envelope))
}
