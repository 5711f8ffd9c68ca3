import { ApiError } from '../support/errors.ts'
import { attempt, Unreadable } from '../support/json/parse.ts'
import type { Envelope } from './envelope.ts'
import type { HeaderFilter } from './quarantine/kept-delivery.ts'
import type { Quarantine } from './quarantine/quarantine.ts'
import { type Delivery, type Reading, readDelivery } from './read-delivery.ts'
import type { Recorder } from './recorder.ts'
import type { DeliveryAnswer } from './schemas.ts'

/** Takes an authentic delivery: read, decide, commit, answer. */
export class Receiver {
  readonly #envelope: Envelope
  readonly #keepHeaders: HeaderFilter
  readonly #recorder: Recorder
  readonly #quarantine: Quarantine

  constructor(envelope: Envelope, keepHeaders: HeaderFilter, recorder: Recorder, quarantine: Quarantine) {
    this.#envelope = envelope
    this.#keepHeaders = keepHeaders
    this.#recorder = recorder
    this.#quarantine = quarantine
  }

  read(delivery: Delivery): Reading | Unreadable | undefined {
    const reading = attempt(() => readDelivery(this.#envelope, delivery))
    if (!reading || reading instanceof Unreadable || reading.subject.conversationKey !== null) return reading
    return { subject: reading.subject, event: { ...reading.event, headers: this.#keepHeaders(delivery.headers) } }
  }

  async receive(delivery: Delivery): Promise<DeliveryAnswer> {
    const reading = this.read(delivery)
    if (!reading) return { outcome: 'ignored' }
    if (reading instanceof Unreadable) {
      await this.#quarantine.keep(delivery, reading.message)
      throw new ApiError('invalid_event', reading.message)
    }
    const { outcome, callKey, excess } = await this.#recorder.record(reading, 'live')
    if (excess) await this.#quarantine.keep(delivery, excess)
    return { outcome, callKey }
  }
}
