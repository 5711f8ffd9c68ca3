import { messageOf } from '../errors.ts'
import { parseLazily } from './lazy.ts'
import { nestsDeeperThan, occursMoreThan } from './scan.ts'
import { checkSyntax } from './syntax.ts'

const MAX_NESTING = 128
/** A value can take thirty times its text: 10 MiB of `{},` would fill a heap of 256 MiB. */
const MAX_VALUES_BUILT = 50_000

export interface Parsed {
  readonly text: string
  /** Look into it only inside `attempt`, and never walk through a user's data: see `parseDense`. */
  readonly value: unknown
  readonly isDense: boolean
}

/** Input that cannot be read. The message names the cause, and may quote the input, so it is never logged. */
export class Unreadable extends Error {}

export class TooDeep extends Unreadable {}

const utf8 = new TextDecoder('utf-8', { fatal: true })

export function decodeBody(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes)
  } catch {
    throw new Unreadable('the body is not UTF-8')
  }
}

/** Builds only what is looked into, and throws `Unreadable` there once that is too much. */
function parseDense(text: string): unknown {
  checkSyntax(text)
  let count = 0
  return parseLazily(text, () => {
    if (++count > MAX_VALUES_BUILT)
      throw new Unreadable(`the body has more than ${MAX_VALUES_BUILT} values outside arguments and results`)
  })
}

export function parseJson(text: string): Parsed {
  if (nestsDeeperThan(text, MAX_NESTING)) throw new TooDeep(`the body nests deeper than ${MAX_NESTING} levels`)
  try {
    const isDense = occursMoreThan(text, ',{[', MAX_VALUES_BUILT)
    return { text, value: isDense ? parseDense(text) : JSON.parse(text), isDense }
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
