import { type KeyObject, randomUUID } from 'node:crypto'
import { standardHeaders, standardKey } from '../support/signing/standard-webhooks.ts'
import { type Answer, exchange } from './exchange.ts'
import { retry } from './retry.ts'

const PATIENCE_MS = 5_000

/** A string or a buffer goes out as it is, anything else as JSON. */
export type Sendable = string | Buffer | object
export type Receipt = Answer<{ outcome?: string; callKey?: string; error?: { code: string; message: string } }>

/**
 * Delivers events to one or more replicas, in turn. How the platform signs, retries and times out is unknown, so all
 * three are guesses: Standard Webhooks, backoff until it is answered, and five seconds.
 */
export class Sender {
  /** Which events `announce` loses. Assumed, as the worse case: the platform is not known to deliver every one. */
  drops: (delivery: Sendable) => boolean = () => false
  readonly #baseUrls: readonly string[]
  readonly #key: KeyObject
  #attempts = 0

  constructor(baseUrls: readonly string[], secret: string) {
    this.#baseUrls = baseUrls
    this.#key = standardKey(secret)
  }

  sendOnce(delivery: Sendable, headers: Record<string, string> = {}): Promise<Receipt> {
    return this.#attempt(messageId(), serialise(delivery), headers)
  }

  /** Retries until the answer is final. Each attempt has the same message id and a fresh signature. */
  send(delivery: Sendable, signal?: AbortSignal): Promise<Receipt> {
    const id = messageId()
    const body = serialise(delivery)
    return retry(() => this.#attempt(id, body, {}), signal)
  }

  /** As `send`, unless the event is one that it `drops`. */
  async announce(delivery: Sendable, signal?: AbortSignal): Promise<Receipt | undefined> {
    return this.drops(delivery) ? undefined : this.send(delivery, signal)
  }

  #attempt(id: string, body: string | Buffer, extraHeaders: Record<string, string>): Promise<Receipt> {
    const baseUrl = this.#baseUrls[this.#attempts++ % this.#baseUrls.length]
    const headers = { 'content-type': 'application/json', ...standardHeaders([this.#key], id, body), ...extraHeaders }
    return exchange(`${baseUrl}/webhooks`, { headers, body, timeoutMs: PATIENCE_MS })
  }
}

export function serialise(body: Sendable): string | Buffer {
  return typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body)
}

function messageId(): string {
  return `msg_${randomUUID()}`
}
