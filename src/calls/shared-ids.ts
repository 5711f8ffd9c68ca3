// Most ids are used once. That call is stored under an id that follows from its conversation and its own id, and
// needs nothing else. A second call with that id brings a `SharedId` record, which every change to either rewrites.

import type { Call, Subject } from '../lifecycle/call.ts'
import { asHeldBy, newCall, sealKeyOf } from '../lifecycle/call.ts'
import type { CallEvent } from '../lifecycle/event.ts'
import type { Search } from '../lifecycle/search.ts'
import { SEARCHES } from '../lifecycle/search.ts'
import type { Namesakes } from '../lifecycle/send-result.ts'
import { hasOvertaken } from '../lifecycle/send-result.ts'
import { idBeside, idIn, idOf, nextPosition } from '../store/ids.ts'
import type { Kind } from '../store/kind.ts'
import { jsonKind } from '../store/kind.ts'
import type { Transaction } from '../store/transaction.ts'
import { digest } from '../support/json/equality.ts'
import { CALL } from './kind.ts'
import { sharedIdRanges } from './shared-id-index.ts'

interface SharedId {
  /** How many calls have it now. */
  readonly size: number
  /** How many have ever had it. It numbers the next one. */
  readonly total: number
  /** Set once any of them is sealed, and so listed under keyed digests. */
  readonly sealKey?: string | undefined
}

export const SHARED_ID: Kind<SharedId> = {
  ...jsonKind<SharedId>('f', 'shared_ids'),
  encode: ({ size, total, sealKey }) => ({ head: JSON.stringify({ size, births: total, sealKey }), parts: [] }),
  decode(_id, { head }) {
    const { size, births, sealKey } = JSON.parse(head)
    return { size, total: births, sealKey }
  },
}

const FIRST_ID_LENGTH = 22

/** A conversation lives in one shard, so that a request with several results commits whole. */
export function firstIdFor({ conversationKey, toolCallId }: Subject): string {
  return idIn(CALL, conversationKey ?? toolCallId, digest(JSON.stringify([conversationKey, toolCallId])))
}

export function firstIdOf(id: string): string {
  return id.slice(0, FIRST_ID_LENGTH)
}

/** Among these calls, oldest first, is every one that the searches could choose. */
export async function candidates(
  transaction: Transaction,
  firstId: string,
  subject: Subject,
  searches: readonly Search[],
  event?: CallEvent,
): Promise<Call[]> {
  const first = transaction.guess(CALL, firstId)
  if (first && !first.sharesId) return [first]
  const shared = transaction.guess(SHARED_ID, idBeside(SHARED_ID, firstId))
  if (!shared) return first ? [first] : []
  const keys = await transaction.scan(sharedIdRanges(subject, searches, event, shared.sealKey))
  const ids = [...new Set(keys.flat())].map(idOf)
  await transaction.prefetch(ids)
  return ids.flatMap((id) => transaction.guess(CALL, id) ?? []).sort((a, b) => numberOf(a) - numberOf(b))
}

/** How many calls have ever had the id, which tells whether one has begun between two transactions. */
export function countWithId(transaction: Transaction, firstId: string): number {
  return transaction.guess(SHARED_ID, idBeside(SHARED_ID, firstId))?.total ?? (transaction.guess(CALL, firstId) ? 1 : 0)
}

/** The first call with an id is number 0. Unlike the time in a key, this order does not depend on any clock. */
function numberOf({ key }: Call): number {
  return Number.parseInt(idOf(key).slice(FIRST_ID_LENGTH) || '0', 36)
}

/** The latest calls with the subject's conversation, id and name, whatever their runs, oldest first. */
export async function latestNamed(transaction: Transaction, subject: Subject): Promise<Call[]> {
  const calls = await candidates(transaction, firstIdFor(subject), { ...subject, runId: null }, [SEARCHES.latest])
  return calls.filter((call) => call.toolName === asHeldBy(call, subject.toolName))
}

export async function namesakesOf(transaction: Transaction, call: Call): Promise<Namesakes> {
  const calls = call.sharesId ? await latestNamed(transaction, call) : []
  const others = calls.filter(({ key }) => key !== call.key)
  const isNewer = (other: Call): boolean => numberOf(other) > numberOf(call) || hasOvertaken(other, call)
  return { older: others.filter((other) => !isNewer(other)), newer: others.filter(isNewer) }
}

/** A new call, with its key. The caller saves it. */
export function beginCall(transaction: Transaction, firstId: string, subject: Subject): Call {
  const { now } = transaction
  const id = idBeside(SHARED_ID, firstId)
  let shared = transaction.guess(SHARED_ID, id)
  if (!shared) {
    const only = transaction.guess(CALL, firstId)
    if (!only) return newCall(nextPosition(now) + firstId, subject, false, now)
    transaction.put(CALL, firstId, { ...only, sharesId: true })
    shared = { size: 1, total: 1, sealKey: sealKeyOf(only) }
  }
  transaction.put(SHARED_ID, id, { ...shared, size: shared.size + 1, total: shared.total + 1 })
  return newCall(nextPosition(now) + firstId + shared.total.toString(36), subject, true, now)
}

/** Makes any transaction that chose among the calls with this id meanwhile start again. */
export function touchSharedId(transaction: Transaction, call: Call, sizeChange: 0 | -1): void {
  if (!call.sharesId) return
  const id = idBeside(SHARED_ID, firstIdOf(idOf(call.key)))
  const shared = transaction.guess(SHARED_ID, id)
  if (!shared) return
  const size = shared.size + sizeChange
  if (size === 0) transaction.delete(SHARED_ID, id)
  else transaction.put(SHARED_ID, id, { ...shared, size, sealKey: shared.sealKey ?? sealKeyOf(call) })
}

/** Adds a call from a backup. The backup read its calls at different moments, so what they share is worked out anew. */
export function restoreCall(transaction: Transaction, call: Call): void {
  const [id, firstId] = [idOf(call.key), firstIdOf(idOf(call.key))]
  const sharedId = idBeside(SHARED_ID, firstId)
  const shared = transaction.guess(SHARED_ID, sharedId)
  if (!shared && !call.sharesId) {
    transaction.put(CALL, id, call)
    return
  }
  const only = shared ? undefined : transaction.guess(CALL, firstId)
  if (only) transaction.put(CALL, firstId, { ...only, sharesId: true })
  transaction.put(SHARED_ID, sharedId, {
    size: (shared?.size ?? (only ? 1 : 0)) + 1,
    total: Math.max(shared?.total ?? 1, numberOf(call) + 1),
    sealKey: shared?.sealKey ?? sealKeyOf(call) ?? (only && sealKeyOf(only)),
  })
  transaction.put(CALL, id, { ...call, sharesId: true })
}
