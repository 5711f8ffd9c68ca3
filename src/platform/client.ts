import type { Answer, NoAnswer } from '../support/outgoing/answer.ts'
import type { AnswerBudget } from '../support/outgoing/answer-budget.ts'
import type { HttpClient } from '../support/outgoing/http-client.ts'
import { MIB } from '../support/units.ts'
import type { Listing } from './listing.ts'
import { readListing } from './listing.ts'
import { LIST_PENDING_PATH, SUBMIT_PATH, SUBMIT_SYNC_PATH } from './wire.ts'

export interface PlatformOptions {
  readonly url: URL
  readonly apiKey: string
  readonly timeoutMs: number
  readonly syncTimeoutMs: number
  /** Bounds the answers that are being read. */
  readonly budget: AnswerBudget
  readonly onUnauthorized: (status: number) => void
}

export type SubmitRoute = 'plain' | 'sync'

const MAX_ANSWER_BYTES = 64 * MIB

/** A user's id as a header value: its UTF-8 bytes, or null where a header cannot carry it. */
export function asHeaderValue(userId: string | null): string | null {
  return userId === null || /\p{Cc}/u.test(userId) ? null : Buffer.from(userId).toString('latin1')
}

/** The user whom a request's `X-On-Behalf-Of` names. */
export function userIn(onBehalfOf: string | null): string | null {
  return onBehalfOf && Buffer.from(onBehalfOf, 'latin1').toString()
}

function under(base: URL, path: string): URL {
  const url = new URL(base)
  url.pathname = url.pathname.replace(/\/+$/, '') + path
  return url
}

export class PlatformClient {
  readonly #http: HttpClient
  readonly #options: PlatformOptions
  readonly #urls: Readonly<Record<SubmitRoute | 'listing', URL>>

  constructor(http: HttpClient, options: PlatformOptions) {
    const { url } = options
    this.#http = http
    this.#options = options
    this.#urls = {
      plain: under(url, SUBMIT_PATH),
      sync: under(url, SUBMIT_SYNC_PATH),
      listing: under(url, LIST_PENDING_PATH),
    }
  }

  submit(
    route: SubmitRoute,
    body: string,
    onBehalfOf: string | null,
    mayLeave: () => boolean,
  ): Promise<Answer | NoAnswer> {
    const { timeoutMs, syncTimeoutMs } = this.#options
    return this.#post(this.#urls[route], body, onBehalfOf, route === 'sync' ? syncTimeoutMs : timeoutMs, mayLeave)
  }

  async listPending(
    conversationKey: string | null,
    onBehalfOf: string | null,
    timeoutMs = this.#options.timeoutMs,
  ): Promise<Listing> {
    return readListing(await this.#post(this.#urls.listing, JSON.stringify({ conversationKey }), onBehalfOf, timeoutMs))
  }

  async #post(
    url: URL,
    body: string,
    onBehalfOf: string | null,
    timeoutMs: number,
    mayLeave?: () => boolean,
  ): Promise<Answer | NoAnswer> {
    const { apiKey, budget, onUnauthorized } = this.#options
    const headers: Record<string, string> = { 'x-api-key': apiKey }
    if (onBehalfOf) headers['x-on-behalf-of'] = onBehalfOf
    const answer = await this.#http.post({
      url,
      headers,
      body,
      timeoutMs,
      budget,
      mayLeave,
      maxAnswerBytes: MAX_ANSWER_BYTES,
    })
    if (answer.status === 401 || answer.status === 403) onUnauthorized(answer.status)
    if (answer.status !== undefined) answer.share?.[Symbol.dispose]()
    return answer
  }
}
