import { SetupError } from '../support/errors.ts'
import type { Content, Entry, IndexRows, IndexUse } from './contract.ts'
import { NO_ROWS } from './contract.ts'

/** How values of one type are stored. */
export interface Kind<Value> {
  /** The first letter of their ids. */
  readonly letter: string
  /** What they are, in the plural, for whoever looks into the store. */
  readonly name: string
  /** For the same reader: where a head is a JSON list, the names of its first items. */
  readonly fields?: readonly string[]
  /** By the index's name. */
  readonly indexUses?: Readonly<Record<string, IndexUse>>
  /** Whether such a record exists only to carry on the work of another. */
  readonly servesOthers?: true
  /** Whether no further change to it is expected, so that it is not worth caching. */
  isSettled?(value: Value): boolean
  encode(value: Value): Content
  decode(id: string, content: Content): Value
  /** It may leave out what `other` has too, as that would only be compared away. */
  indexRows(value: Value, other?: Value): IndexRows
}

/** A kind of small record, which is stored as its own JSON. */
export function jsonKind<Value>(letter: string, name: string, entriesOf?: (value: Value) => Entry[]): Kind<Value> {
  return {
    letter,
    name,
    encode: (value) => ({ head: JSON.stringify(value), parts: [] }),
    decode: (_id, { head }) => JSON.parse(head),
    indexRows: (value) => (entriesOf ? { entries: entriesOf(value), tallies: [] } : NO_ROWS),
  }
}

export function kindOf(kinds: readonly Kind<unknown>[], id: string): Kind<unknown> {
  const kind = kinds.find(({ letter }) => id.startsWith(letter))
  if (!kind) throw new SetupError(`the record ${id} is of a kind that this toolhook does not know: upgrade it`)
  return kind
}
