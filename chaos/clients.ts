import { setTimeout as sleep } from 'node:timers/promises'
import { SUBMIT_PATH } from '../src/platform/wire.ts'
import { submissionFor } from '../src/simulator/calls.ts'
import type { Delivery } from '../src/simulator/deliveries.ts'
import { type Answer, exchange } from '../src/simulator/exchange.ts'
import { retry } from '../src/simulator/retry.ts'
import { Sender } from '../src/simulator/sender.ts'
import { CREDENTIALS } from '../test/fixtures/api-client.ts'
import { type CallEntry, describe, type EventEntry, type Ledger, type Role } from './ledger.ts'
import type { Random } from './random.ts'

const CLIENT_PATIENCE_MS = 5_000

/** The platform's sender and a team's client. Both spread over the replicas, retry, and write down what they are told. */
export class Clients {
  readonly #urls: readonly string[]
  readonly #ledger: Ledger
  readonly #signal: AbortSignal
  readonly #sender: Sender
  #submissions = 0

  constructor(urls: readonly string[], ledger: Ledger, signal: AbortSignal) {
    this.#urls = urls
    this.#ledger = ledger
    this.#signal = signal
    this.#sender = new Sender(urls, CREDENTIALS.WEBHOOK_SECRET)
  }

  /** Mostly one copy; sometimes two that race each other, or a second one seconds after the first was acknowledged. */
  async deliver(entry: CallEntry, role: Role, delivery: Delivery, random: Random): Promise<void> {
    const event: EventEntry = { acknowledgements: 0, wasForgotten: false }
    entry.events[role] = event
    const sendCopy = async (): Promise<void> => {
      const wasAcknowledged = event.acknowledgements > 0
      const answer = await this.#sender.send(delivery, this.#signal)
      const { outcome } = answer.body ?? {}
      if (answer.status !== 200) return this.#complain(entry, role, answer)
      this.#ledger.acknowledgeEvent(event)
      if (outcome === 'duplicate') return
      if (role !== 'contradiction' && outcome !== 'recorded') this.#complain(entry, role, answer)
      if (wasAcknowledged) event.wasForgotten = true
    }
    const lateMs = random.happens(0.08) ? random.between(1, 4_000) : 0
    await Promise.all([sendCopy(), random.happens(0.07) && sendCopy()])
    if (lateMs) await sleep(lateMs).then(sendCopy)
  }

  /** Gives how many requests it took. */
  async submit(entry: CallEntry): Promise<number> {
    const body = JSON.stringify(submissionFor(entry.call, { serial: entry.serial }))
    const headers = { authorization: `Bearer ${CREDENTIALS.API_TOKEN}`, 'content-type': 'application/json' }
    let requests = 0
    const answer = await retry(() => {
      requests += 1
      const url = this.#urls[this.#submissions++ % this.#urls.length]
      return exchange(url + SUBMIT_PATH, { headers, body, timeoutMs: CLIENT_PATIENCE_MS })
    }, this.#signal)
    if (answer.status === 200 || answer.status === 202) this.#ledger.acknowledgeResult(entry)
    else this.#complain(entry, 'result', answer)
    return requests
  }

  #complain(entry: CallEntry, what: string, { status, text }: Answer): void {
    this.#ledger.wrongAnswers.push(`the ${what} of ${describe(entry)} got ${status} ${text}`)
  }
}
