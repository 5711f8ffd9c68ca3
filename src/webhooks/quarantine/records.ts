import { randomUUID } from 'node:crypto'
import type { Index } from '../../store/contract.ts'
import { globalId, idBeside, positionAt } from '../../store/ids.ts'
import { jsonKind } from '../../store/kind.ts'
import type { Transaction } from '../../store/transaction.ts'
import type { KeptDelivery } from './kept-delivery.ts'
import { keptDeliveryKind } from './kept-delivery.ts'

export interface Quarantined extends KeptDelivery {
  readonly reason: string
}

const TURNS_IN_ONE_MS = 1000
const OVERHEAD_BYTES = 512

/** By time of receipt, and the events of one batch in its order. */
function positionOf({ receivedAt, batch }: Quarantined): string {
  const index = batch?.index ?? 0
  return positionAt(receivedAt + Math.floor(index / TURNS_IN_ONE_MS), index % TURNS_IN_ONE_MS)
}

export const QUARANTINE_INDEX: Index = { name: 'deliveries', value: 'quarantined' }
export const QUARANTINED = keptDeliveryKind('q', 'quarantined_deliveries', QUARANTINE_INDEX, positionOf)
/** The bytes that senders have put in quarantine. All of that is in one shard, so that this record bounds it exactly. */
export const QUARANTINE_SIZE = jsonKind<number>('s', 'quarantine_size')
export const QUARANTINE_SIZE_ID = globalId(QUARANTINE_SIZE, 'quarantine')

const RETURNED = 'returned-'
export const isReturned = (id: string): boolean => id.startsWith(RETURNED, 2)

/** The id on which changes to a quarantined delivery take turns. */
export function quarantineLockFor(id: string): string {
  return isReturned(id) ? id : QUARANTINE_SIZE_ID
}

export function bytesIn(transaction: Transaction): number {
  return transaction.guess(QUARANTINE_SIZE, QUARANTINE_SIZE_ID) ?? 0
}

export function bytesFor({ bytes, headers, batch }: Quarantined): number {
  return bytes.length + JSON.stringify(headers).length + (batch?.wrapper.length ?? 0) + OVERHEAD_BYTES
}

function resize(transaction: Transaction, delivery: Quarantined, sign: 1 | -1): void {
  if (isReturned(delivery.id)) return
  const size = bytesIn(transaction) + sign * bytesFor(delivery)
  if (size > 0) transaction.put(QUARANTINE_SIZE, QUARANTINE_SIZE_ID, size)
  else transaction.delete(QUARANTINE_SIZE, QUARANTINE_SIZE_ID)
}

export function addToQuarantine(transaction: Transaction, delivery: Quarantined): void {
  transaction.put(QUARANTINED, delivery.id, delivery)
  resize(transaction, delivery, 1)
}

export function removeFromQuarantine(transaction: Transaction, delivery: Quarantined): void {
  transaction.delete(QUARANTINED, delivery.id)
  resize(transaction, delivery, -1)
}

/**
 * Takes back a delivery from the record `fromId`. It stays in that shard, so that one commit moves it, and it only
 * takes the room that it had. Its id is new, so that no replay that recorded it earlier can take it for done.
 */
export function returnToQuarantine(
  transaction: Transaction,
  fromId: string,
  { bytes, headers, batch, receivedAt }: Omit<KeptDelivery, 'id' | 'callKey'>,
): void {
  const id = idBeside(QUARANTINED, fromId, RETURNED + randomUUID())
  const reason = 'a replay took it back to record it anew, and has not finished'
  addToQuarantine(transaction, { id, bytes, headers, batch, receivedAt, callKey: null, reason })
}
