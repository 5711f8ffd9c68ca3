import type { IncomingHttpHeaders } from 'node:http'
import type { Subject } from '../lifecycle/call.ts'
import type { CallEvent, PlaceInBatch } from '../lifecycle/event.ts'
import { digest } from '../support/json/equality.ts'

/** One request to /webhooks, or one element of a batch. */
export interface Delivery {
  readonly bytes: Buffer
  readonly headers: IncomingHttpHeaders
  readonly receivedAt: number
  readonly batch: PlaceInBatch | null
}

export interface EventReading {
  readonly kind: 'event'
  readonly delivery: Delivery
  readonly subject: Subject
  readonly event: CallEvent
}

/** What the present settings make of a delivery that is no batch. */
export type Reading =
  | EventReading
  | { readonly kind: 'ignored'; readonly delivery: Delivery; readonly name: string }
  | { readonly kind: 'unreadable'; readonly delivery: Delivery; readonly reason: string }

/** Stands for all that the settings found in a delivery. */
export function digestOfReading({ subject, event, delivery }: EventReading): string {
  return digest(JSON.stringify([subject, event.name, event.id, event.occurredAt, delivery.batch?.index]))
}
