import { setTimeout as sleep } from 'node:timers/promises'
import { isTransient } from '../support/outgoing/statuses.ts'
import type { Answer } from './exchange.ts'

const FIRST_BACKOFF_MS = 100
const LONGEST_BACKOFF_MS = 2_000

/**
 * Tries until the answer is final, or `signal` aborts. A network error, 408, 429 or 5xx is tried again with jittered
 * backoff, and no sooner than `Retry-After` asks.
 */
export async function retry<Body>(attempt: () => Promise<Answer<Body>>, signal?: AbortSignal): Promise<Answer<Body>> {
  for (let backoffMs = FIRST_BACKOFF_MS; ; backoffMs = Math.min(backoffMs * 2, LONGEST_BACKOFF_MS)) {
    signal?.throwIfAborted()
    const answer = await attempt().catch(() => undefined)
    if (answer && !isTransient(answer.status)) return answer
    const askedMs = Number(answer?.headers['retry-after']) * 1000 || 0
    await sleep(askedMs + backoffMs * Math.random(), undefined, { signal })
  }
}
