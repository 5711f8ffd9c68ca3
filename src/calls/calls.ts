import { type Call, endingOf } from '../lifecycle/call.ts'
import { changesBetween } from '../lifecycle/changes.ts'
import { CHANGE_TYPES, type ChangeType, MAX_TOOL_NAMES } from '../lifecycle/vocabulary.ts'
import type { Database } from '../store/database.ts'
import { idOf, isIdOf } from '../store/ids.ts'
import type { Transaction } from '../store/transaction.ts'
import { ApiError } from '../support/errors.ts'
import { NameLimit } from '../support/name-limit.ts'
import { CALL } from './kind.ts'
import { firstIdOf, touchSharedId } from './shared-ids.ts'

/** Runs inside the transaction that makes the change, so that what it orders commits with it. */
export type Reaction = (transaction: Transaction, type: ChangeType, call: Call) => void
/** Runs once the change is durable, on the replica that made it. */
export type Observer = (type: ChangeType, call: Call) => void

export interface Listeners {
  readonly reactions: readonly Reaction[]
  readonly observers: readonly Observer[]
}

/** A change in the store's log is one word: the index of its type, and the call's key. */
export function parseChange(word: string): { type: ChangeType; key: string } {
  return { type: CHANGE_TYPES[Number(word[0])] as ChangeType, key: word.slice(1) }
}

/** Every write to a call goes through here. */
export class Calls {
  /** The tools that the statistics show by name. */
  readonly namedTools = new NameLimit(MAX_TOOL_NAMES)
  readonly #database: Database
  readonly #listeners: Listeners

  constructor(database: Database, listeners: Listeners) {
    this.#database = database
    this.#listeners = listeners
  }

  /** `key` may be anything that a user typed. */
  async find(key: string): Promise<Call | undefined> {
    const call = isIdOf(CALL, idOf(key)) ? await this.#database.get(CALL, idOf(key)) : undefined
    return call?.key === key ? call : undefined
  }

  /** As `find`, for a route. */
  async require(key: string): Promise<Call> {
    const call = await this.find(key)
    if (!call) throw new ApiError('not_found', 'no call has this key; it may have passed RETENTION')
    return call
  }

  guess(transaction: Transaction, key: string): Call | undefined {
    const call = transaction.guess(CALL, idOf(key))
    return call?.key === key ? call : undefined
  }

  /** Background work on one call, which a full store still allows. */
  update<Result>(key: string, work: (transaction: Transaction, call: Call | undefined) => Result): Promise<Result> {
    return this.#database.transactEvenWhenFull(firstIdOf(idOf(key)), (transaction) =>
      work(transaction, this.guess(transaction, key)),
    )
  }

  save(transaction: Transaction, call: Call): void {
    const before = this.saveQuietly(transaction, call)
    for (const type of changesBetween(before, call)) {
      transaction.announce(CHANGE_TYPES.indexOf(type) + call.key)
      for (const react of this.#listeners.reactions) react(transaction, type, call)
      transaction.afterwards(() => {
        for (const observe of this.#listeners.observers) observe(type, call)
      })
    }
  }

  /** Saves with no change and no reaction, and returns what was there before. */
  saveQuietly(transaction: Transaction, call: Call): Call | undefined {
    const id = idOf(call.key)
    const before = transaction.guess(CALL, id)
    if (call === before) return before
    const endsNow = endingOf(call) && !(before && endingOf(before))
    const countsByName = endsNow ? this.namedTools.admits(call.toolName) : call.countsByName
    transaction.put(CALL, id, { ...call, countsByName, format: 2 })
    touchSharedId(transaction, call, 0)
    return before
  }

  remove(transaction: Transaction, call: Call): void {
    transaction.delete(CALL, idOf(call.key))
    touchSharedId(transaction, call, -1)
  }
}
