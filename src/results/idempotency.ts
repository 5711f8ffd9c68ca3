// An Idempotency-Key ties a request to the calls that it was first taken for, however their ids are reused since.

import type { Calls } from '../calls/calls.ts'
import { readDue } from '../jobs/sweep.ts'
import type { Call } from '../lifecycle/call.ts'
import type { ResultVerdict } from '../lifecycle/place-result.ts'
import type { ExpectedStatus } from '../lifecycle/vocabulary.ts'
import type { Index } from '../store/contract.ts'
import { entry } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { idIn, idOf, positionAt } from '../store/ids.ts'
import type { Kind } from '../store/kind.ts'
import { jsonKind } from '../store/kind.ts'
import type { Transaction } from '../store/transaction.ts'
import { ApiError } from '../support/errors.ts'
import { digest, digestOfJson } from '../support/json/equality.ts'
import type { Taken } from './taken.ts'

/** A request's key, and a digest of all that it asks. */
export interface Idempotency {
  readonly id: string
  readonly request: string
}

interface UsedKey extends Idempotency {
  readonly results: readonly {
    readonly callKey: string
    readonly verdict: ResultVerdict
    readonly expectedStatus: ExpectedStatus
    readonly takenAt: number | undefined
  }[]
  /** When its calls were last seen to exist. */
  readonly checkedAt: number
}

const BY_AGE: Index = { name: 'idempotency', value: 'checked-at' }
export const USED_KEY: Kind<UsedKey> = {
  ...jsonKind<UsedKey>('i', 'idempotency_keys', ({ id, checkedAt }) => [entry(BY_AGE, positionAt(checkedAt) + id)]),
  servesOthers: true,
}

/** Neither the key nor the request can be read from what is stored. */
export function idempotencyOf(
  key: string | undefined,
  conversationKey: string,
  request: () => string,
): Idempotency | undefined {
  if (!key) return undefined
  return {
    id: idIn(USED_KEY, conversationKey, digest(JSON.stringify([conversationKey, key]))),
    request: digest(key + digestOfJson(request())),
  }
}

async function callsOf(transaction: Transaction, calls: Calls, { results }: UsedKey): Promise<(Call | undefined)[]> {
  await transaction.prefetch(results.map(({ callKey }) => idOf(callKey)))
  return results.map(({ callKey }) => calls.guess(transaction, callKey))
}

/** What the first request with this key was taken as, if there was one. */
export async function recall(
  transaction: Transaction,
  calls: Calls,
  { id, request }: Idempotency,
): Promise<Taken[] | ApiError | undefined> {
  const used = transaction.guess(USED_KEY, id)
  const found = used ? await callsOf(transaction, calls, used) : []
  if (!used || !found.some(Boolean)) return undefined
  if (used.request !== request)
    return new ApiError('idempotency_conflict', 'this Idempotency-Key was used for another request')
  return used.results.flatMap(({ verdict, expectedStatus, takenAt }, n) => {
    const call = found[n]
    if (!call) return []
    if (verdict !== 'new' && verdict !== 'repeat') return { call, expectedStatus, verdict }
    // A result that was refused may have been replaced since, and must not get the other's state.
    return { call, expectedStatus, verdict: call.submission?.takenAt === takenAt ? 'repeat' : 'already_submitted' }
  })
}

/** A request that stored nothing does not use its key up. */
export function remember(transaction: Transaction, idempotency: Idempotency, taken: readonly Taken[]): void {
  if (!taken.some(({ verdict }) => verdict === 'new')) return
  const results = taken.map(({ call, verdict, expectedStatus }) => ({
    callKey: call.key,
    verdict,
    expectedStatus,
    takenAt: call.submission?.takenAt,
  }))
  transaction.put(USED_KEY, idempotency.id, { ...idempotency, results, checkedAt: transaction.now })
}

/** A key goes once its calls have. */
export async function forgetUsedKeys(database: Database, calls: Calls, retentionMs: number): Promise<boolean> {
  const { found, next } = await readDue(database, USED_KEY, [BY_AGE], database.clock.earliest() - retentionMs)
  const review = (id: string): Promise<void> =>
    database.transactEvenWhenFull(id, async (transaction) => {
      const used = transaction.guess(USED_KEY, id)
      const isNeeded = used && (await callsOf(transaction, calls, used)).some(Boolean)
      if (isNeeded) transaction.put(USED_KEY, id, { ...used, checkedAt: transaction.now })
      else transaction.delete(USED_KEY, id)
    })
  await Promise.all(found.map(({ value }) => review(value.id)))
  return next !== null
}
