import type { Parsed } from '../../support/json/parse.ts'
import { parseJson } from '../../support/json/parse.ts'
import type { Span } from '../../support/json/scan.ts'
import { childrenOf, endOfValue, skipSpace, spanAt, startOfNextChild } from '../../support/json/scan.ts'
import { objectText } from '../../support/json/values.ts'
import type { Delivery } from '../delivery.ts'
import { OpenEnvelope, pointsInto, valueAt } from './envelope.ts'
import type { Unpacked } from './read-event.ts'
import type { Rules } from './rules.ts'
import { plainName } from './rules.ts'
import { holdsToolCall } from './tool-calls.ts'

/** A larger one could not be stored before its sender gives up. */
export const MAX_BATCH_EVENTS = 1000
/** The wrapper may be kept with each of the events. */
const MAX_WRAPPER_LENGTH = 16 * 1024

/** Shares `room` out among the members, so that the short values that a setting could name stay. */
function abridged(json: string, room: number): string {
  if (json.length <= room) return json
  if (!json.startsWith('{')) return 'null'
  const members = childrenOf(json)
  const share = room / members.length
  return objectText(
    members.flatMap(([key, value]) => (key.length < share ? [[key, abridged(value, share - key.length)]] : [])),
  )
}

/** A body that holds events. It is parsed once, and gives each of them as a delivery of its own. */
export class Batch {
  readonly kind = 'batch'
  readonly delivery: Delivery
  /** The body, without its events. */
  readonly wrapper: Parsed
  readonly #body: Parsed
  readonly #path: readonly string[]
  readonly #span: Span

  static in({ envelope, batchPath, ignoredNames }: Rules, delivery: Delivery, body: Parsed): Batch | undefined {
    const path = Array.isArray(body.value) ? [] : batchPath
    if (delivery.batch || !Array.isArray(valueAt(body.value, path)) || pointsInto(envelope, path)) return undefined
    const batch = new Batch(delivery, body, path)
    const name = new OpenEnvelope(envelope, batch.wrapper, {}).text('ENVELOPE_EVENT_NAME')
    return holdsToolCall(batch.wrapper.text) || (name && ignoredNames.has(plainName(name))) ? undefined : batch
  }

  private constructor(delivery: Delivery, body: Parsed, path: readonly string[]) {
    this.delivery = delivery
    this.#body = body
    this.#path = path
    this.#span = spanAt(body.text, path)
    this.wrapper = parseJson(`${body.text.slice(0, this.#span[0])}[]${body.text.slice(this.#span[1])}`.trim())
  }

  *elements(): Generator<Unpacked> {
    const { text, value, isDense } = this.#body
    const { headers, receivedAt } = this.delivery
    const values = valueAt(value, this.#path) as unknown[]
    const wrapper = abridged(this.wrapper.text, MAX_WRAPPER_LENGTH)
    for (let index = 0, at = skipSpace(text, this.#span[0] + 1); text[at] !== ']'; index++) {
      const end = endOfValue(text, at)
      const bytes = Buffer.from(text.slice(at, end))
      // A slice would keep all of the batch in memory, for as long as its call is cached.
      const own = bytes.toString()
      // Of a dense body little has been built, and each event may have as many values as one that comes alone.
      const body = isDense ? parseJson(own) : { text: own, value: values[index], isDense }
      yield { delivery: { bytes, headers, receivedAt, batch: { index, wrapper } }, body, wrapper: this.wrapper }
      at = startOfNextChild(text, end)
    }
  }
}
