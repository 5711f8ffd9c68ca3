// Under wrong settings, an event can look like a duplicate of one from another conversation or run. So one that has no
// conversation, or that a replay brought, is kept beside its call for RETENTION, and each replay reads it again.

import type { Call } from '../../lifecycle/call.ts'
import type { Arrival, CallEvent } from '../../lifecycle/event.ts'
import type { Index } from '../../store/contract.ts'
import { idBeside, idOf, positionAt } from '../../store/ids.ts'
import type { Transaction } from '../../store/transaction.ts'
import { distinctionOf } from '../headers.ts'
import type { KeptDelivery } from './kept-delivery.ts'
import { keptDeliveryKind, nameOf } from './kept-delivery.ts'

/** Format 1 has neither field, as it kept only what it had just received. */
export interface KeptDuplicate extends KeptDelivery, Partial<Pick<Arrival, 'replayedAs'>> {
  /** When RETENTION starts to count. */
  readonly keptAt?: number
}

/** Format 1 stores this name. */
export const KEPT_DUPLICATES: Index = { name: 'deliveries', value: 'lookalikes' }
export const KEPT_DUPLICATE = keptDeliveryKind<KeptDuplicate>(
  'l',
  'kept_deliveries',
  KEPT_DUPLICATES,
  ({ keptAt, receivedAt }) => positionAt(keptAt ?? receivedAt),
)

/** A sender's retry could show a later setting nothing that the call's own event does not. */
function isRetry(call: Call, body: string, arrival: Arrival): boolean {
  return call.events.some(
    (held) => held.body === body && held.arrival !== null && distinctionOf(held.arrival) === distinctionOf(arrival),
  )
}

export function keepDuplicate(transaction: Transaction, call: Call, { body, arrival, receivedAt }: CallEvent): void {
  if (!arrival || isRetry(call, body, arrival)) return
  const delivery = { ...arrival, bytes: Buffer.from(body), receivedAt }
  const id = idBeside(KEPT_DUPLICATE, idOf(call.key), nameOf(delivery))
  if (transaction.guess(KEPT_DUPLICATE, id)?.callKey !== call.key)
    transaction.put(KEPT_DUPLICATE, id, { ...delivery, id, callKey: call.key, keptAt: transaction.now })
}
