// Without its conversation, an event can look like a duplicate of one from another conversation. Such a delivery is
// kept beside the call for RETENTION, so that a wrong ENVELOPE_CONVERSATION costs no event.

import type { CallEvent } from '../../lifecycle/event.ts'
import type { Index } from '../../store/contract.ts'
import { idBeside } from '../../store/ids.ts'
import type { Transaction } from '../../store/transaction.ts'
import { digest } from '../../support/json/equality.ts'
import { keptDeliveryKind } from './kept-delivery.ts'

/** Format 1 stores this name. */
export const KEPT_DUPLICATES: Index = { name: 'deliveries', value: 'lookalikes' }
export const KEPT_DUPLICATE = keptDeliveryKind('l', 'kept_deliveries', KEPT_DUPLICATES)

export function keepDuplicate(transaction: Transaction, callId: string, event: CallEvent): void {
  const headers = event.arrival?.headers ?? {}
  const id = idBeside(KEPT_DUPLICATE, callId, digest(JSON.stringify(headers) + event.body))
  if (transaction.guess(KEPT_DUPLICATE, id)) return
  const { receivedAt } = event
  transaction.put(KEPT_DUPLICATE, id, {
    id,
    bytes: Buffer.from(event.body),
    headers,
    receivedAt,
    reason: 'no conversation',
  })
}
