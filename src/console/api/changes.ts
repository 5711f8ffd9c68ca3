import { Shared } from '../state/shared.ts'
import { request } from './client.ts'

const SHORTEST_ROUND_MS = 1000
/** Quarantined deliveries and forwarding attempts make no change on the stream, so a quiet round ends too. */
const LONGEST_ROUND_MS = 5000

export type Connection = 'connecting' | 'live' | 'offline'
export const connection = new Shared<Connection>('connecting')

/** Rises whenever what is on screen may be out of date. */
export const revision = new Shared(0)

export function refresh(): void {
  revision.set(revision.value + 1)
}

/**
 * The stream serves as a doorbell: each round opens it, refreshes the page, and hangs up at the first change.
 * Nothing is missed between rounds, since the refresh follows the opening, and a round costs the browser and the
 * service the same at a thousand events a second as at one.
 */
export async function followChanges(stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    const shortestRound = new Promise((resolve) => setTimeout(resolve, SHORTEST_ROUND_MS))
    if (!document.hidden) await listenOnce(stop)
    await shortestRound
  }
}

async function listenOnce(stop: AbortSignal): Promise<void> {
  const hangUp = new AbortController()
  const timer = setTimeout(() => hangUp.abort(), LONGEST_ROUND_MS)
  const signal = AbortSignal.any([stop, hangUp.signal])
  const stream = await request('v1/stream', { signal }).catch(() => null)
  if (!stop.aborted) {
    connection.set(stream ? 'live' : 'offline')
    refresh()
  }
  // A stream that breaks ends the round as a change does.
  if (stream?.body) await firstChange(stream.body).catch(() => {})
  clearTimeout(timer)
  hangUp.abort()
}

async function firstChange(body: NonNullable<Response['body']>): Promise<void> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader()
  let received = ''
  while (!/^event: (?!heartbeat\n).*\n/m.test(received)) {
    const { done, value } = await reader.read()
    if (done) return
    received += value
  }
}
