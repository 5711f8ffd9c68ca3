import type { Call } from '../lifecycle/call.ts'
import { endingOf } from '../lifecycle/call.ts'
import { changesBetween } from '../lifecycle/changes.ts'
import { markerOf } from '../lifecycle/erasure.ts'
import { CHANGE_TYPES, type ChangeType, MAX_TOOL_NAMES } from '../lifecycle/vocabulary.ts'
import type { Database } from '../store/database.ts'
import { idOf, isIdOf } from '../store/ids.ts'
import type { Transaction } from '../store/transaction.ts'
import { ApiError } from '../support/errors.ts'
import { NameLimit } from '../support/name-limit.ts'
import { firstIdOf } from './call-ids.ts'
import { CALL } from './kind.ts'
import { Redaction } from './redaction.ts'
import { spelledScopesOf } from './shared-id-index.ts'
import { putCall } from './shared-ids.ts'

/** Takes part in every saving of a call. Each method is optional. */
export interface CallListener {
  /** May add to the call before it is saved. */
  amend?(transaction: Transaction, before: Call | undefined, call: Call): Call
  /** Runs inside the transaction, so that what it orders commits with the call. */
  react?(transaction: Transaction, saved: Saved): void
  /** Runs once a change is durable, on the replica that made it. */
  observe?(type: ChangeType, call: Call): void
}

export interface Saved {
  readonly before: Call | undefined
  readonly call: Call
  readonly changes: readonly ChangeType[]
}

/** `key` may be anything that a user typed. */
export async function findCall(database: Database, key: string): Promise<Call | undefined> {
  const call = isIdOf(CALL, idOf(key)) ? await database.get(CALL, idOf(key)) : undefined
  return call?.key === key && !call.erased ? call : undefined
}

export async function isErased(database: Database, key: string): Promise<boolean> {
  const call = await database.get(CALL, idOf(key))
  return call?.key === key && call.erased !== null
}

export function noSuchCall(): ApiError {
  return new ApiError('not_found', 'no call has this key; it may have passed RETENTION')
}

/** A change in the store's log is one word: the index of its type, and the call's key. */
export function parseChange(word: string): { type: ChangeType; key: string } {
  return { type: CHANGE_TYPES[Number(word[0])] as ChangeType, key: word.slice(1) }
}

/** Every change to a call goes through here. */
export class Calls {
  /** The tools that the statistics show by name. */
  readonly namedTools = new NameLimit(MAX_TOOL_NAMES)
  readonly redaction: Redaction
  readonly #database: Database
  readonly #listeners: readonly CallListener[]

  constructor(database: Database, redaction = new Redaction(), listeners: readonly CallListener[] = []) {
    this.redaction = redaction
    this.#database = database
    this.#listeners = listeners
  }

  find(key: string): Promise<Call | undefined> {
    return findCall(this.#database, key)
  }

  /** As `find`, for a route. */
  async require(key: string): Promise<Call> {
    const call = await this.find(key)
    if (!call) throw noSuchCall()
    return call
  }

  guess(transaction: Transaction, key: string): Call | undefined {
    const call = transaction.guess(CALL, idOf(key))
    return call?.key === key && !call.erased ? call : undefined
  }

  /** Background work on one call, which a full store still allows. */
  update<Result>(
    key: string,
    work: (transaction: Transaction, call: Call | undefined) => Result | Promise<Result>,
  ): Promise<Result> {
    return this.#database.transactEvenWhenFull(firstIdOf(idOf(key)), (transaction) =>
      work(transaction, this.guess(transaction, key)),
    )
  }

  /** Gives the call as it is saved. */
  save(transaction: Transaction, changed: Call): Call {
    const before = transaction.guess(CALL, idOf(changed.key))
    if (changed === before) return before
    const listeners = this.#listeners
    const call = this.saveQuietly(
      transaction,
      listeners.reduce((next, each) => each.amend?.(transaction, before, next) ?? next, changed),
    )
    const changes = changesBetween(before, call)
    for (const type of changes) transaction.announce(CHANGE_TYPES.indexOf(type) + call.key)
    for (const listener of listeners) listener.react?.(transaction, { before, call, changes })
    if (changes.length > 0)
      transaction.afterwards(() => {
        for (const type of changes) for (const listener of listeners) listener.observe?.(type, call)
      })
    return call
  }

  /** Saves with no change and no reaction, and gives the call as it is saved. */
  saveQuietly(transaction: Transaction, call: Call): Call {
    const id = idOf(call.key)
    const before = transaction.guess(CALL, id)
    if (call === before) return before
    const countsByName = call.countsByName || (!call.erased && this.namedTools.admits(call.toolName))
    const saved: Call = { ...this.redaction.stored(before, call), countsByName, format: 2 }
    putCall(transaction, saved)
    return saved
  }

  /** Leaves a marker in the call's place. */
  erase(transaction: Transaction, call: Call, sealKey: string): void {
    this.saveQuietly(transaction, markerOf(call, { key: sealKey, scopes: spelledScopesOf(call) }, transaction.now))
    // Whoever waits for its end, such as a running handler, then finds that it has gone.
    if (!endingOf(call)) transaction.announce(CHANGE_TYPES.indexOf('call.ended') + call.key)
  }
}
