import { attempt, Unreadable } from '../json/parse.js'
import { Refusal } from '../refusal.js'
import type { DeliveryAnswer } from '../schemas/answers.js'
import type { Envelope } from './envelope.js'
import type { HeaderFilter } from './kept-delivery.js'
import type { Quarantine } from './quarantine.js'
import { type Delivery, type Reading, readDelivery } from './read-delivery.js'
import type { Recorder } from './recorder.js'

/** Takes an authentic delivery: read, decide, commit, answer. */
export class Receiver {
  constructor(
    private readonly envelope: Envelope,
    private readonly keepHeaders: HeaderFilter,
    private readonly recorder: Recorder,
    private readonly quarantine: Quarantine,
  ) {}

  read(delivery: Delivery): Reading | Unreadable | undefined {
    const reading = attempt(() => readDelivery(this.envelope, delivery))
    if (!reading || reading instanceof Unreadable || reading.subject.conversationKey !== null) return reading
    return { subject: reading.subject, event: { ...reading.event, headers: this.keepHeaders(delivery.headers) } }
  }

  async receive(delivery: Delivery): Promise<DeliveryAnswer> {
    const reading = this.read(delivery)
    if (!reading) return { outcome: 'ignored' }
    if (reading instanceof Unreadable) {
      await this.quarantine.keep(delivery, reading.message)
      throw new Refusal('invalid_event', reading.message)
    }
    const { outcome, callKey, excess } = await this.recorder.record(reading, 'live')
    if (excess) await this.quarantine.keep(delivery, excess)
    return { outcome, callKey }
  }
}
