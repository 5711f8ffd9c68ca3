import type { IncomingHttpHeaders } from 'node:http'
import type { Readable } from 'node:stream'
import { errors as undiciErrors } from 'undici'
import { ApiError, messageOf } from '../support/errors.ts'
import { basicAuthorization, type HttpClient, USER_AGENT } from '../support/outgoing/http-client.ts'
import { endToEnd } from './headers.ts'

export interface PassedRequest {
  readonly method: string
  /** The path and the query, as they were sent. */
  readonly target: string
  readonly headers: IncomingHttpHeaders
  readonly body: Buffer
}

export interface PassedAnswer {
  readonly status: number
  readonly headers: IncomingHttpHeaders
  /** What has been read of the body. */
  readonly start: Buffer
  /** What is still to come, unless that was all. */
  readonly rest: Readable | undefined
}

export interface UpstreamOptions {
  readonly url: URL
  readonly apiKey: string
  /** For the answer to begin, and between its parts. */
  readonly timeoutMs: number
}

/** The request got no answer, or only part of one. */
export class Unanswered extends ApiError {
  readonly mayHaveArrived: boolean

  constructor(cause: unknown) {
    const { code = messageOf(cause), syscall } = cause as NodeJS.ErrnoException
    const isLate = cause instanceof undiciErrors.HeadersTimeoutError || cause instanceof undiciErrors.BodyTimeoutError
    const reason = isLate ? 'no answer within UPSTREAM_SYNC_TIMEOUT' : code
    super('upstream_unavailable', `the platform: ${reason}. toolhook does not retry this request`, isLate ? 504 : 502)
    this.mayHaveArrived = syscall !== 'connect' && syscall !== 'getaddrinfo'
  }
}

/** Passes requests on to the platform, once each, and follows no redirect. */
export class Upstream {
  readonly #http: HttpClient
  readonly #options: UpstreamOptions
  readonly #basePath: string

  constructor(http: HttpClient, options: UpstreamOptions) {
    this.#http = http
    this.#options = options
    this.#basePath = options.url.pathname.replace(/\/+$/, '')
  }

  async send({ method, target, headers, body }: PassedRequest, signal?: AbortSignal): Promise<PassedAnswer> {
    const { url, apiKey, timeoutMs } = this.#options
    const query = url.search.replace('?', target.includes('?') ? '&' : '?')
    try {
      const answer = await this.#http.dispatcherFor(url).request({
        origin: url.origin,
        path: this.#basePath + target + query,
        method,
        headers: { 'user-agent': USER_AGENT, ...basicAuthorization(url), ...headers, 'x-api-key': apiKey },
        body,
        headersTimeout: timeoutMs,
        bodyTimeout: timeoutMs,
        signal,
      })
      // Whoever reads the body finds its error there, even one that came before they began.
      const rest = answer.body.on('error', () => {})
      return { status: answer.statusCode, headers: endToEnd(answer.headers), start: Buffer.alloc(0), rest }
    } catch (error) {
      throw new Unanswered(error)
    }
  }
}

/** Reads on until the body ends, or more than `maxBytes` have come. `hold` is told of each part, and may throw. */
export async function readAhead(
  answer: PassedAnswer,
  maxBytes: number,
  hold: (bytes: number) => void,
): Promise<PassedAnswer> {
  const chunks = [answer.start]
  let length = answer.start.length
  try {
    for await (const chunk of answer.rest?.iterator({ destroyOnReturn: false }) ?? []) {
      hold(chunk.length)
      chunks.push(chunk)
      length += chunk.length
      if (length > maxBytes) return { ...answer, start: Buffer.concat(chunks) }
    }
  } catch (error) {
    answer.rest?.destroy()
    throw error instanceof ApiError ? error : new Unanswered(error)
  }
  return { ...answer, start: Buffer.concat(chunks), rest: undefined }
}
