import type { Problems } from '../problems/problems.ts'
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
  readonly #problems: Problems

  constructor(
    envelope: Envelope,
    keepHeaders: HeaderFilter,
    recorder: Recorder,
    quarantine: Quarantine,
    problems: Problems,
  ) {
    this.#envelope = envelope
    this.#keepHeaders = keepHeaders
    this.#recorder = recorder
    this.#quarantine = quarantine
    this.#problems = problems
  }

  read(delivery: Delivery, onIgnored?: (name: string) => void): Reading | Unreadable | undefined {
    const reading = attempt(() => readDelivery(this.#envelope, delivery, onIgnored))
    if (!reading || reading instanceof Unreadable || reading.subject.conversationKey !== null) return reading
    const arrival = { headers: this.#keepHeaders(delivery.headers), batch: null, replayedAs: null }
    return { subject: reading.subject, event: { ...reading.event, arrival } }
  }

  async receive(delivery: Delivery): Promise<DeliveryAnswer> {
    const reading = this.read(delivery, (name) => this.#problems.noteIgnored(name))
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
