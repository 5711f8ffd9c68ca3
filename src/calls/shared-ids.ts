// Most ids are used once, and that call needs nothing else. A second call with its id brings a `SharedId` record,
// which every change to either rewrites. So any transaction that chose among them meanwhile starts again.
import type { Call, Subject } from '../lifecycle/call.ts'
import { asHeldBy, newCall, sealKeyOf } from '../lifecycle/call.ts'
import type { CallEvent } from '../lifecycle/event.ts'
import type { Search } from '../lifecycle/search.ts'
import { SEARCHES } from '../lifecycle/search.ts'
import type { Namesakes } from '../lifecycle/send-result.ts'
import { hasOvertaken } from '../lifecycle/send-result.ts'
import { idBeside, idOf, nextPosition } from '../store/ids.ts'
import type { Kind } from '../store/kind.ts'
import { jsonKind } from '../store/kind.ts'
import type { Transaction } from '../store/transaction.ts'
import { firstIdFor, firstIdOf, numberedId, numberOf } from './call-ids.ts'
import { CALL, isIndexed } from './kind.ts'
import { sharedIdRanges } from './shared-id-index.ts'
import type { Summary } from './shared-id-summary.ts'
import { lineFor, numbersFor, withLine } from './shared-id-summary.ts'

interface SharedId {
  /** How many calls have it now. */
  readonly size: number
  /** How many have ever had it. It numbers the next one. */
  readonly total: number
  /** Set once any of them is sealed, and so has keyed digests. */
  readonly sealKey: string | undefined
  readonly summary: Summary
  /** How many have a line in the summary. The others are in the index. */
  readonly summarised: number
}

export const SHARED_ID: Kind<SharedId> = {
  ...jsonKind<SharedId>('f', 'shared_ids'),
  encode: ({ size, total, sealKey, summary, summarised }) => ({
    head: JSON.stringify({ size, births: total, sealKey, summarised }),
    parts: summary,
  }),
  decode(_id, { head, parts }) {
    const { size, births, sealKey, summarised = 0 } = JSON.parse(head)
    return { size, total: births, sealKey, summary: parts, summarised }
  },
}

const UNSHARED: SharedId = { size: 0, total: 0, sealKey: undefined, summary: [], summarised: 0 }

/** Among these calls, oldest first, is every one that the searches could choose. */
export async function candidates(
  transaction: Transaction,
  firstId: string,
  subject: Subject,
  searches: readonly Search[],
  event?: CallEvent,
): Promise<Call[]> {
  const sharedId = idBeside(SHARED_ID, firstId)
  // Where the id is known to be shared, the first call has most likely left the cache.
  const first = transaction.hasSeen(sharedId) ? undefined : transaction.guess(CALL, firstId)
  if (first && !first.sharesId) return [first]
  const shared = transaction.guess(SHARED_ID, sharedId)
  if (!shared) return [transaction.guess(CALL, firstId) ?? []].flat()

  const lookup = { subject, searches, event, sealKey: shared.sealKey }
  const indexed = shared.size > shared.summarised ? (await transaction.scan(sharedIdRanges(lookup))).flat() : []
  const ids = [
    ...new Set([
      ...indexed.map(idOf),
      ...numbersFor(shared.summary, lookup)
        .values()
        .map((number) => numberedId(firstId, number)),
    ]),
  ]
  await transaction.prefetch(ids)
  return ids.flatMap((id) => transaction.guess(CALL, id) ?? []).sort((a, b) => numberOf(a) - numberOf(b))
}

/** How many calls have ever had the id, which tells whether one has begun between two transactions. */
export function countWithId(transaction: Transaction, firstId: string): number {
  return transaction.guess(SHARED_ID, idBeside(SHARED_ID, firstId))?.total ?? (transaction.guess(CALL, firstId) ? 1 : 0)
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

/** Counts one more call with the id. The call that had it alone so far now shares it. */
function join(transaction: Transaction, firstId: string, number: number): void {
  const id = idBeside(SHARED_ID, firstId)
  const only = transaction.guess(SHARED_ID, id) ? undefined : transaction.guess(CALL, firstId)
  const shared = transaction.guess(SHARED_ID, id) ?? UNSHARED
  transaction.put(SHARED_ID, id, {
    ...shared,
    size: shared.size + (only ? 2 : 1),
    total: Math.max(shared.total, number + 1),
  })
  if (only) putCall(transaction, { ...only, sharesId: true, format: 2 })
}

/** A new call, with its key. The caller saves it. */
export function beginCall(transaction: Transaction, firstId: string, subject: Subject): Call {
  const number = countWithId(transaction, firstId)
  if (number > 0) join(transaction, firstId, number)
  return newCall(nextPosition(transaction.now) + numberedId(firstId, number), subject, number > 0, transaction.now)
}

function noteInSharedId(transaction: Transaction, call: Call, isRemoved: boolean): void {
  const id = idBeside(SHARED_ID, firstIdOf(idOf(call.key)))
  const shared = transaction.guess(SHARED_ID, id)
  if (!shared) return
  const number = numberOf(call)
  const [summary, change] = isIndexed(call)
    ? [shared.summary, 0]
    : withLine(shared.summary, number, isRemoved ? '' : lineFor(call, number))
  const size = shared.size - Number(isRemoved)
  if (size === 0) transaction.delete(SHARED_ID, id)
  else
    transaction.put(SHARED_ID, id, {
      size,
      total: shared.total,
      sealKey: shared.sealKey ?? sealKeyOf(call),
      summary,
      summarised: shared.summarised + change,
    })
}

export function putCall(transaction: Transaction, call: Call): void {
  transaction.put(CALL, idOf(call.key), call)
  if (call.sharesId) noteInSharedId(transaction, call, false)
}

export function deleteCall(transaction: Transaction, call: Call): void {
  transaction.delete(CALL, idOf(call.key))
  if (call.sharesId) noteInSharedId(transaction, call, true)
}

/** Adds a call from a backup. The backup read its calls at different moments, so what they share is worked out anew. */
export function restoreCall(transaction: Transaction, call: Call): void {
  const firstId = firstIdOf(idOf(call.key))
  const sharesId = call.sharesId || transaction.guess(SHARED_ID, idBeside(SHARED_ID, firstId)) !== undefined
  if (sharesId) join(transaction, firstId, numberOf(call))
  putCall(transaction, { ...call, sharesId })
}

/** Whether `candidates` would see what this transaction has done to calls with the id. An index shows none of it. */
export function seesOwnWrites(transaction: Transaction, firstId: string): boolean {
  const shared =
    transaction.hasSeen(idBeside(SHARED_ID, firstId)) && transaction.guess(SHARED_ID, idBeside(SHARED_ID, firstId))
  return !shared || shared.size === shared.summarised
}
