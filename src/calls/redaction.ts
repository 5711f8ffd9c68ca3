import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Call } from '../lifecycle/call.ts'
import type { CallEvent } from '../lifecycle/event.ts'
import { hasNewText, maskedCall, maskerFor, withoutSpentValues } from '../lifecycle/masking.ts'
import type { Caller } from '../server/access.ts'
import type { Database } from '../store/database.ts'
import { globalId } from '../store/ids.ts'
import { jsonKind } from '../store/kind.ts'
import { ApiError } from '../support/errors.ts'
import { excerpt } from '../support/excerpt.ts'
import { KeyNames } from '../support/masking/keys.ts'

/** The key of the digests that stand in for masked and erased values. It is made once, and goes into backups. */
export const SEAL_KEY = jsonKind<string>('k', 'seal_key')
const SEAL_KEY_ID = globalId(SEAL_KEY, 'digests')

export async function sealKeyIn(database: Database): Promise<string> {
  const stored = await database.get(SEAL_KEY, SEAL_KEY_ID)
  if (stored) return stored
  const made = randomBytes(16).toString('base64url')
  return database.transactEvenWhenFull(SEAL_KEY_ID, (transaction) => {
    const key = transaction.guess(SEAL_KEY, SEAL_KEY_ID) ?? made
    transaction.put(SEAL_KEY, SEAL_KEY_ID, key)
    return key
  })
}

/** What a peer said past this cannot reach an excerpt, however much before it is masked. */
const LONGEST_MASKED_ANSWER = 256 * 1024
const RETRY_STORE_MS = 200

/** REDACT. `Calls` stores nothing, and `CallViews` shows nothing, that has not been through here. */
export class Redaction {
  readonly #names: KeyNames | undefined
  #key = ''

  constructor(names?: readonly string[]) {
    this.#names = names && new KeyNames(names)
  }

  /** Before the store is used. */
  async open(database: Database, signal: AbortSignal): Promise<void> {
    while (this.#names && !this.#key) {
      try {
        this.#key = await sealKeyIn(database)
      } catch (error) {
        if (!(error instanceof ApiError)) throw error
        await sleep(RETRY_STORE_MS, undefined, { signal })
      }
    }
  }

  stored(before: Call | undefined, call: Call): Call {
    return withoutSpentValues(this.#names && !call.erased && hasNewText(before, call) ? this.shown(call) : call)
  }

  /** This also masks a call that was stored before the setting. */
  shown(call: Call): Call {
    return this.#names ? maskedCall(call, this.#names, this.#key) : call
  }

  /** Whether anything would be masked in this event of the call. */
  masks(call: Call, event: CallEvent): boolean {
    return this.shown({ ...call, events: [event] }).events[0] !== event
  }

  /** Deliveries that could not be read cannot be masked either, so only API_TOKEN sees into them. */
  hidesQuarantineFrom({ role }: Caller): boolean {
    return this.#names !== undefined && role !== 'admin'
  }

  /** The start of what a peer said about the call. It is masked first, or the cut could leave half a value. */
  excerpt(call: Call, said: string): string {
    if (!this.#names) return excerpt(said)
    return excerpt(maskerFor(this.shown(call), this.#names, this.#key).text(said.slice(0, LONGEST_MASKED_ANSWER)))
  }
}
