import { Webhook } from 'standardwebhooks'
import { serverCall } from '../../src/simulator/calls.js'
import { completed } from '../../src/simulator/deliveries.js'
import type { ReceivedRequest } from '../../src/simulator/loopback-server.js'
import { type ApiClient, CREDENTIALS } from '../support/api-client.js'
import type { Deployment } from '../support/deployment.js'
import type { EventStream } from '../support/event-stream.js'
import { scrape } from '../telemetry/scrape.js'

/** The types that a stream shows for one call, once a later change in its conversation has come through. */
export async function changesOf(api: ApiClient, stream: EventStream, key: string): Promise<string[]> {
  const { conversationKey } = await api.call(key)
  await stream.waitFor('call.ended', await api.record(completed(serverCall({ conversationKey }))))
  return stream.events.filter(({ data }) => data?.call.key === key).map(({ event }) => event)
}

/** Throws unless the reference library accepts the request's signature. */
export function verify({ text, headers }: ReceivedRequest, secret = CREDENTIALS.OUTBOUND_SECRET): unknown {
  return new Webhook(secret).verify(text, headers as Record<string, string>)
}

/** How many notifications have ended with this outcome, over all replicas. */
export async function notificationsCounted({ replicas }: Deployment, outcome: string): Promise<number> {
  const scrapes = await Promise.all(replicas.map(({ api }) => scrape(api)))
  return scrapes.reduce((sum, figures) => sum + figures[`notifications_total{outcome="${outcome}"}`], 0)
}
