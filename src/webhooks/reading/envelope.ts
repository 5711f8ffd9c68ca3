// The platform's envelope is unknown, so where each value lives is data, and a setting replaces any row.
import type { IncomingHttpHeaders } from 'node:http'
import type { Place } from '../../config/readers.ts'
import type { Settings } from '../../config/settings.ts'
import { snakeCase } from '../../platform/protobuf-json.ts'
import type { Parsed } from '../../support/json/parse.ts'
import { spanAt, textOf } from '../../support/json/scan.ts'
import { isRecord, type JsonRecord } from '../../support/json/values.ts'

export type EnvelopeSetting = Exclude<Extract<keyof Settings, `ENVELOPE_${string}`>, 'ENVELOPE_BATCH'>

/** `inPayload` is a field beside `toolCall`, wherever that is. */
type Location = Place | { readonly inPayload: string }

export type Envelope = Readonly<Record<EnvelopeSetting, readonly Location[]>>

const spellings = (...names: string[]): string[] => [...new Set(names.flatMap((name) => [name, snakeCase(name)]))]
const fields = (...names: string[]): Place[] => spellings(...names).map((name) => ({ path: [name] }))
const headers = (...names: string[]): Place[] => names.map((header) => ({ header }))

function inContext(...names: string[]): Location[] {
  const within = (context: string): Place[] => spellings(...names).map((name) => ({ path: [context, name] }))
  return [
    ...spellings('context', 'eventContext').flatMap(within),
    ...fields(...names),
    ...spellings(...names).map((inPayload) => ({ inPayload })),
  ]
}

const USUAL_PLACES: Envelope = {
  ENVELOPE_PAYLOAD: [...fields('payload', 'data'), { path: [] }],
  ENVELOPE_EVENT_NAME: [
    ...fields('eventType', 'eventName', 'type', 'event'),
    ...headers('ce-type', 'x-outpost-topic', 'webhook-topic'),
  ],
  ENVELOPE_EVENT_ID: [...fields('eventId', 'id'), ...headers('webhook-id', 'svix-id', 'ce-id', 'x-outpost-event-id')],
  ENVELOPE_TIME: [...fields('timestamp', 'occurredAt', 'createdAt', 'time'), ...headers('ce-time')],
  ENVELOPE_CONVERSATION: inContext('conversationKey', 'conversationId'),
  ENVELOPE_RUN: inContext('runId'),
  ENVELOPE_USER: inContext('userId'),
}

/** What an event takes from the object around its batch, if it has none of its own. */
const SHARED_BY_BATCH: ReadonlySet<EnvelopeSetting> = new Set([
  'ENVELOPE_TIME',
  'ENVELOPE_CONVERSATION',
  'ENVELOPE_RUN',
  'ENVELOPE_USER',
])

export function envelopeFrom(settings: Pick<Settings, EnvelopeSetting>): Envelope {
  const rows = Object.entries(USUAL_PLACES).map(([name, usual]) => {
    const chosen = settings[name as EnvelopeSetting]
    return [name, chosen ? [chosen] : usual]
  })
  return Object.fromEntries(rows)
}

export function valueAt(root: unknown, path: readonly string[]): unknown {
  let value = root
  for (const key of path) value = typeof value === 'object' && value ? (value as JsonRecord)[key] : undefined
  return value
}

const isIndex = (key: string): boolean => /^\d+$/.test(key)

function firstPayloadPath({ ENVELOPE_PAYLOAD: [place] }: Envelope): readonly string[] {
  return place && 'path' in place ? place.path : []
}

/** Whether ENVELOPE_PAYLOAD names an element of the array at `path`, or something within one. */
export function pointsInto(envelope: Envelope, path: readonly string[]): boolean {
  const named = firstPayloadPath(envelope)
  return isIndex(named[path.length] ?? '') && path.every((key, n) => key === named[n])
}

/** Whether ENVELOPE_PAYLOAD picks one element of an array that has others. */
export function skipsElements(envelope: Envelope, body: Parsed): boolean {
  let value = body.value
  for (const key of firstPayloadPath(envelope)) {
    if (Array.isArray(value) && value.length > 1 && isIndex(key)) return true
    value = valueAt(value, [key])
  }
  return false
}

/** One delivery, seen through the table. */
export class OpenEnvelope {
  readonly #envelope: Envelope
  readonly #body: Parsed
  readonly #headers: IncomingHttpHeaders
  readonly #around: OpenEnvelope | undefined
  readonly payload: JsonRecord | undefined
  readonly payloadPath: readonly string[] = []

  constructor(envelope: Envelope, body: Parsed, headers: IncomingHttpHeaders, wrapper?: Parsed) {
    this.#envelope = envelope
    this.#body = body
    this.#headers = headers
    this.#around = wrapper && new OpenEnvelope(envelope, wrapper, {})
    for (const place of envelope.ENVELOPE_PAYLOAD) {
      if (!('path' in place)) continue
      const value = valueAt(body.value, place.path)
      if (!isRecord(value)) continue
      this.payload = value
      this.payloadPath = place.path
      break
    }
  }

  /** The first text in a row's places. A number counts, with all its digits. */
  text(row: Exclude<EnvelopeSetting, 'ENVELOPE_PAYLOAD'>): string | null {
    for (const place of this.#envelope[row]) {
      const value = this.#valueIn(place)
      if (typeof value === 'string' && value !== '') return value
      if (typeof value !== 'number' || 'header' in place) continue
      return this.rawAt('path' in place ? place.path : [...this.payloadPath, place.inPayload])
    }
    return this.#around && SHARED_BY_BATCH.has(row) ? this.#around.text(row) : null
  }

  /** The value at `path`, as it was written. */
  rawAt(path: readonly string[]): string {
    const value = valueAt(this.#body.value, path)
    return Number.isSafeInteger(value) ? String(value) : textOf(this.#body.text, spanAt(this.#body.text, path))
  }

  #valueIn(place: Location): unknown {
    if ('path' in place) return valueAt(this.#body.value, place.path)
    return 'header' in place ? this.#headers[place.header] : this.payload?.[place.inPayload]
  }
}
