import type { IncomingHttpHeaders } from 'node:http'
import type { AnswerShare } from './answer-budget.ts'

export interface Answer {
  readonly status: number
  readonly headers: Readonly<IncomingHttpHeaders>
  /** Decompressed. Only its start, if it has a `flaw`. */
  readonly body: Buffer
  readonly flaw?: 'too large' | 'cut off' | 'wrongly compressed'
  /** What the body takes of the request's budget. The caller gives it back. */
  readonly share?: AnswerShare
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

export function headerOf({ headers }: Answer, name: string): string | undefined {
  return headers[name]?.toString().trim()
}

/** In milliseconds. Undefined unless the answer has a `Retry-After` that can be read. */
export function retryAfterOf(outcome: Answer | NoAnswer): number | undefined {
  const header = outcome.status === undefined ? undefined : headerOf(outcome, 'retry-after')
  if (!header) return undefined
  const delay = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()
  return Number.isNaN(delay) ? undefined : Math.max(Math.ceil(delay), 0)
}
