import { userIn } from '../platform/client.ts'
import { Field } from '../platform/protobuf-json.ts'
import { LIST_PENDING_PATH, SEND_MESSAGE_PATH } from '../platform/wire.ts'
import { ApiError } from '../support/errors.ts'
import type { Parsed } from '../support/json/parse.ts'
import { isSuccess } from '../support/outgoing/statuses.ts'
import { forAnotherBody } from './headers.ts'
import { type ListingFilter, readListingBody } from './listing-filter.ts'
import type { Note, Notes } from './notes.ts'
import { readJson, textField } from './read-json.ts'
import type { PassedAnswer, PassedRequest } from './upstream.ts'
import { readAhead, Unanswered, type Upstream } from './upstream.ts'

export interface GatewayParts {
  readonly upstream: Upstream
  readonly listings: ListingFilter
  readonly notes: Notes
  readonly hasTools: boolean
  /** Of a body that is looked into. */
  readonly maxBytes: number
}

export interface GatewayRequest extends PassedRequest {
  /** Resolved, so that no other spelling of an operation passes unseen. */
  readonly path: string
  /** Aborts when the client hangs up. */
  readonly signal: AbortSignal
  /** Takes room for what is read of the answer, and throws if there is none. */
  readonly hold: (bytes: number) => void
}

/** It holds only a run's id, as far as is known. A larger one is passed on unread. */
const MAX_MESSAGE_ANSWER_BYTES = 64 * 1024

const conversationKeyIn = textField(new Field('conversationKey'))
const runIdIn = textField(new Field('runId'))

function userOf({ headers }: PassedRequest): Pick<Note, 'userId'> {
  const header = headers['x-on-behalf-of']
  const userId = typeof header === 'string' && userIn(header)
  return userId ? { userId } : {}
}

/** Passes the platform's other routes on. It changes only the listing, and learns what to watch. */
export class Gateway {
  readonly #parts: GatewayParts

  constructor(parts: GatewayParts) {
    this.#parts = parts
  }

  async passOn(request: GatewayRequest): Promise<PassedAnswer> {
    if (request.path === SEND_MESSAGE_PATH && this.#parts.hasTools) return this.#sendMessage(request)
    const answer = await this.#parts.upstream.send(request, request.signal)
    if (!isSuccess(answer.status)) return answer
    if (request.path === LIST_PENDING_PATH) return this.#filterListing(request, answer)
    await this.#note(request, {})
    return answer
  }

  /** The agent may be at work even if the client hangs up, the answer is lost, or the platform fails with a 5xx. */
  async #sendMessage(request: GatewayRequest): Promise<PassedAnswer> {
    const watch = (runId: string | null = null): Promise<void> =>
      this.#note(request, { isActive: true, message: { runId } })
    try {
      let answer = await this.#parts.upstream.send(request)
      if (!isSuccess(answer.status) && answer.status < 500) return answer
      // Reading a stream of events ahead would hold it up.
      if (!String(answer.headers['content-type']).includes('event-stream'))
        answer = await readAhead(answer, MAX_MESSAGE_ANSWER_BYTES, request.hold)
      await watch(await this.#read(answer, runIdIn))
      return answer
    } catch (error) {
      if (!(error instanceof Unanswered) || error.mayHaveArrived) await watch()
      throw error
    }
  }

  async #filterListing(request: GatewayRequest, unread: PassedAnswer): Promise<PassedAnswer> {
    const { listings, notes, hasTools, maxBytes } = this.#parts
    const answer = await readAhead(unread, maxBytes, request.hold)
    const [conversationKey, listing] = await Promise.all([
      this.#conversationOf(request),
      this.#read(answer, readListingBody),
    ])
    if (!listing || conversationKey === undefined) {
      if (!hasTools || listing?.tools.length === 0) return answer
      answer.rest?.destroy()
      const what = listing ? "the request's conversationKey" : "the platform's listing"
      throw new ApiError(
        'upstream_unavailable',
        `${what} cannot be read, so toolhook cannot tell whose calls these are`,
        502,
      )
    }
    const filtered = await listings.filtered(conversationKey, listing)
    await notes.take(conversationKey, { ...userOf(request), ...(filtered && { isActive: true }) })
    if (!filtered) return answer
    const start = Buffer.from(filtered)
    return { ...answer, start, headers: { ...forAnotherBody(answer.headers), 'content-length': String(start.length) } }
  }

  async #note(request: GatewayRequest, note: Note): Promise<void> {
    const whole = { ...userOf(request), ...note }
    const conversationKey = (whole.userId || whole.isActive) && (await this.#conversationOf(request))
    if (conversationKey) await this.#parts.notes.take(conversationKey, whole)
  }

  #conversationOf({ headers, body }: PassedRequest): Promise<string | undefined> {
    return readJson(headers, body, this.#parts.maxBytes, conversationKeyIn)
  }

  async #read<Value>(
    { headers, start, rest }: PassedAnswer,
    read: (parsed: Parsed) => Value,
  ): Promise<Value | undefined> {
    return rest ? undefined : readJson(headers, start, this.#parts.maxBytes, read)
  }
}
