import { Agent } from 'undici'
import { messageOf } from '../errors.ts'

export interface Post {
  readonly url: URL
  readonly headers: Record<string, string>
  readonly body: string
  readonly timeoutMs: number
  readonly maxAnswerBytes: number
  readonly signal?: AbortSignal
}

export interface Answer {
  readonly status: number
  readonly contentType: string | undefined
  readonly retryAfterMs: number | undefined
  /** Undefined when it was too large, or was cut off. */
  readonly body: Buffer | undefined
}

export interface NoAnswer {
  readonly status?: undefined
  /** `unreachable` alone proves that the peer never saw the request. */
  readonly cause: 'unreachable' | 'timeout' | 'broken'
  readonly reason: string
}

export function describeOutcome(peer: string, outcome: Answer | NoAnswer): string {
  return outcome.status === undefined ? `${peer}: ${outcome.reason}` : `${peer} answered ${outcome.status}`
}

function parseRetryAfter(header: unknown): number | undefined {
  if (typeof header !== 'string') return undefined
  const delay = /^\d+(\.\d+)?$/.test(header.trim()) ? Number(header) * 1000 : Date.parse(header) - Date.now()
  return delay > 0 ? Math.ceil(delay) : undefined
}

function basicAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {}
  const credentials = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`
  return { authorization: `Basic ${Buffer.from(credentials).toString('base64')}` }
}

/** Posts JSON, once, following no redirect. */
export class Poster {
  /** Over HTTP/2, requests share a connection, and one drop would leave it unknown of each whether it arrived. */
  readonly #agent = new Agent({ allowH2: false, headersTimeout: 0, bodyTimeout: 0 })

  post({ url, headers, body, timeoutMs, maxAnswerBytes, signal }: Post): Promise<Answer | NoAnswer> {
    return new Promise((resolve) => {
      let request: { abort(reason: Error): void } | undefined
      let head: Omit<Answer, 'body'> | undefined
      let settled = false
      let size = 0
      const chunks: Buffer[] = []

      const settle = (outcome: Answer | NoAnswer): void => {
        settled = true
        clearTimeout(timer)
        signal?.removeEventListener('abort', cancel)
        resolve(outcome)
      }
      const giveUp = (cause: NoAnswer['cause'], reason: string): void => {
        if (settled) return
        settle(head ? { body: undefined, ...head } : { cause: request ? cause : 'unreachable', reason })
        request?.abort(new Error(reason))
      }
      const cancel = (): void => giveUp('broken', 'cancelled')
      const timer = setTimeout(() => giveUp('timeout', `no answer in ${timeoutMs} ms`), timeoutMs)
      signal?.addEventListener('abort', cancel)

      this.#agent.dispatch(
        {
          origin: url.origin,
          path: url.pathname + url.search,
          method: 'POST',
          headers: { 'content-type': 'application/json', ...basicAuthorization(url), ...headers },
          body,
        },
        {
          onRequestStart: (controller) => {
            request = controller
            if (settled) controller.abort(new Error('too late'))
          },
          onResponseStart: (_, status, { 'content-type': contentType, 'retry-after': retryAfter }) => {
            if (status >= 200)
              head = { status, contentType: contentType?.toString(), retryAfterMs: parseRetryAfter(retryAfter) }
          },
          onResponseData: (_, chunk) => {
            size += chunk.length
            if (size > maxAnswerBytes) giveUp('broken', 'the answer is too large')
            else chunks.push(chunk)
          },
          onResponseEnd: () => head && settle({ body: Buffer.concat(chunks), ...head }),
          onResponseError: (_, error: NodeJS.ErrnoException) => giveUp('broken', error.code ?? messageOf(error)),
        },
      )
    })
  }

  close(): Promise<void> {
    return this.#agent.destroy()
  }
}
