import { messageOf } from '../errors.ts'
import { nestsDeeperThan } from './scan.ts'

const MAX_NESTING = 128

export interface Parsed {
  readonly text: string
  readonly value: unknown
}

/** Input that cannot be read. The message names the cause, and may quote the input, so it is never logged. */
export class Unreadable extends Error {}

const utf8 = new TextDecoder('utf-8', { fatal: true })

export function decodeBody(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes)
  } catch {
    throw new Unreadable('the body is not UTF-8')
  }
}

export function parseJson(text: string): Parsed {
  if (nestsDeeperThan(text, MAX_NESTING)) throw new Unreadable(`the body nests deeper than ${MAX_NESTING} levels`)
  try {
    return { text, value: JSON.parse(text) }
  } catch (error) {
    throw new Unreadable(`the body is not JSON: ${messageOf(error)}`)
  }
}

/** Runs `read`, and returns its `Unreadable` instead of throwing it. */
export function attempt<Value>(read: () => Value): Value | Unreadable {
  try {
    return read()
  } catch (error) {
    if (error instanceof Unreadable) return error
    throw error
  }
}
