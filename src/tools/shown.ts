// A call that a passed-on listing has shown is the client's, so it never runs here, even if its tool has a handler on
// another replica or gets one later. Each check is in the transaction that would run or show it, so only one can win.

import { isDeepStrictEqual } from 'node:util'
import { firstIdOf } from '../calls/call-ids.ts'
import type { CallListener } from '../calls/calls.ts'
import { deleteDue } from '../jobs/sweep.ts'
import type { Call } from '../lifecycle/call.ts'
import { endingOf, isClientTool } from '../lifecycle/call.ts'
import type { ListedDigests } from '../lifecycle/listed.ts'
import { digestsMatch, hasListedDigests } from '../lifecycle/listed.ts'
import type { Index } from '../store/contract.ts'
import { entry } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { idBeside, idOf, positionAt } from '../store/ids.ts'
import type { Kind } from '../store/kind.ts'
import { jsonKind } from '../store/kind.ts'
import type { Transaction } from '../store/transaction.ts'
import { HOUR, MINUTE } from '../support/units.ts'

/** The shown calls with one conversation and id. */
interface Shown {
  readonly id: string
  readonly calls: readonly ListedDigests[]
  readonly shownAt: number
}

/** Since a listing last showed it. The platform is not known to wait for a client tool longer than 20 minutes. */
const REMEMBERED_MS = HOUR
/** A client that polls is shown the same call again and again. */
const RENEW_AFTER_MS = MINUTE

const SHOWN_BY_AGE: Index = { name: 'shown', value: 'shown-at' }

export const SHOWN: Kind<Shown> = {
  ...jsonKind<Shown>('o', 'shown_calls', ({ id, shownAt }) => [entry(SHOWN_BY_AGE, positionAt(shownAt) + id)]),
  servesOthers: true,
}

function shownBeside(transaction: Transaction, callId: string): Shown | undefined {
  return transaction.guess(SHOWN, idBeside(SHOWN, firstIdOf(callId)))
}

export function wasToolShown(transaction: Transaction, firstId: string, digests: ListedDigests): boolean {
  return shownBeside(transaction, firstId)?.calls.some((shown) => digestsMatch(shown, digests)) ?? false
}

export function wasCallShown(transaction: Transaction, call: Call): boolean {
  return shownBeside(transaction, idOf(call.key))?.calls.some((shown) => hasListedDigests(call, shown)) ?? false
}

export function rememberShown(transaction: Transaction, firstId: string, digests: ListedDigests): void {
  const { now } = transaction
  const { calls = [], shownAt = 0 } = shownBeside(transaction, firstId) ?? {}
  const others = calls.filter((shown) => !isDeepStrictEqual(shown, digests))
  if (others.length < calls.length && now - shownAt < RENEW_AFTER_MS) return
  const id = idBeside(SHOWN, firstId)
  transaction.put(SHOWN, id, { id, calls: [...others, digests], shownAt: now })
}

const isOver = (call: Call): boolean => endingOf(call) !== undefined || call.submission?.state === 'delivered'

/** Forgets a call once it is over, so that the same call again may run here. */
export const shownCallsListener: CallListener = {
  react(transaction, { before, call }) {
    if (call.execution || !(call.submission || isClientTool(call))) return
    if (!isOver(call) || (before && isOver(before))) return
    const shown = shownBeside(transaction, idOf(call.key))
    if (!shown) return
    const calls = shown.calls.filter((digests) => !hasListedDigests(call, digests))
    if (calls.length === 0) transaction.delete(SHOWN, shown.id)
    else transaction.put(SHOWN, shown.id, { ...shown, calls })
  },
}

export function forgetOldShownCalls(database: Database): Promise<boolean> {
  return deleteDue(database, SHOWN, SHOWN_BY_AGE, database.clock.earliest() - REMEMBERED_MS)
}
