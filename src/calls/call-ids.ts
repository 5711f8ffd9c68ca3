// The first call with a conversation and an id is stored under an id that follows from those two. Any later one adds
// its number to that.
import type { Call, Subject } from '../lifecycle/call.ts'
import { idIn, idOf } from '../store/ids.ts'
import { digest } from '../support/json/equality.ts'

export const CALL_LETTER = 'c'
const FIRST_ID_LENGTH = 22

/** A conversation lives in one shard, so that a request with several results commits whole. */
export function firstIdFor({ conversationKey, toolCallId }: Subject): string {
  return idIn(
    { letter: CALL_LETTER },
    conversationKey ?? toolCallId,
    digest(JSON.stringify([conversationKey, toolCallId])),
  )
}

export function firstIdOf(id: string): string {
  return id.slice(0, FIRST_ID_LENGTH)
}

export function numberedId(firstId: string, number: number): string {
  return number === 0 ? firstId : firstId + number.toString(36)
}

/** Unlike the time in a key, this order does not depend on any clock. */
export function numberOf({ key }: Call): number {
  return Number.parseInt(idOf(key).slice(FIRST_ID_LENGTH) || '0', 36)
}
