import { randomBytes } from 'node:crypto'
import type { Call } from '../lifecycle/call.ts'
import type { CallEvent } from '../lifecycle/event.ts'
import { hasNewText, maskedCall, maskerFor, withoutSpentValues } from '../lifecycle/masking.ts'
import type { Caller } from '../server/access.ts'
import type { Database } from '../store/database.ts'
import { globalId } from '../store/ids.ts'
import { jsonKind } from '../store/kind.ts'
import { excerpt } from '../support/excerpt.ts'
import { KeyNames } from '../support/masking/keys.ts'

/** The key of the digests that stand in for masked and erased values. It is made once, and goes into backups. */
export const SEAL_KEY = jsonKind<string>('k', 'seal_key')
const SEAL_KEY_ID = globalId(SEAL_KEY, 'digests')

/** Of a longer answer, only this much is masked. */
const LONGEST_MASKED_ANSWER = 32 * 1024

/** REDACT. `Calls` stores nothing, and `CallViews` shows nothing, that has not been through here. */
export class Redaction {
  readonly #names: KeyNames | undefined
  #key = randomBytes(16).toString('base64url')

  constructor(names?: readonly string[]) {
    this.#names = names && new KeyNames(names)
  }

  /** The store's key. A store without one, such as a Redis that was emptied, is given the one that is in use here. */
  async keyIn(database: Database): Promise<string> {
    this.#key =
      (await database.get(SEAL_KEY, SEAL_KEY_ID)) ??
      (await database.transactEvenWhenFull(SEAL_KEY_ID, (transaction) => {
        const key = transaction.guess(SEAL_KEY, SEAL_KEY_ID) ?? this.#key
        transaction.put(SEAL_KEY, SEAL_KEY_ID, key)
        return key
      }))
    return this.#key
  }

  /** Before the store is used, and as a sweep. */
  async agreeOnKey(database: Database): Promise<false> {
    if (this.#names) await this.keyIn(database)
    return false
  }

  stored(before: Call | undefined, call: Call): Call {
    return withoutSpentValues(this.#names && !call.erased && hasNewText(before, call) ? this.shown(call) : call)
  }

  /** This also masks a call that was stored before the setting. */
  shown(call: Call): Call {
    return this.#names ? maskedCall(call, { names: this.#names, key: this.#key }) : call
  }

  /** Whether anything would be masked in this event of the call. */
  masks(call: Call, event: CallEvent): boolean {
    return this.shown({ ...call, events: [event] }).events[0] !== event
  }

  /** Deliveries that could not be read cannot be masked either, so only API_TOKEN sees into them. */
  hidesQuarantineFrom({ role }: Caller): boolean {
    return this.#names !== undefined && role !== 'admin'
  }

  /** The start of what a peer said about these calls. It is masked first, or the cut could leave half a value. */
  excerpt(calls: readonly Call[], said: string): string {
    if (!this.#names) return excerpt(said)
    const masker = maskerFor(
      calls.map((call) => this.shown(call)),
      { names: this.#names, key: this.#key },
    )
    const start = said.slice(0, LONGEST_MASKED_ANSWER)
    return excerpt(start === said ? masker.text(said) : masker.cutText(start))
  }
}
