import type { Content, Entry, IndexRows } from './contract.ts'
import { NO_ROWS } from './contract.ts'

/** How values of one type are stored. */
export interface Kind<Value> {
  /** The first letter of their ids. */
  readonly letter: string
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
export function jsonKind<Value>(letter: string, entriesOf?: (value: Value) => Entry[]): Kind<Value> {
  return {
    letter,
    encode: (value) => ({ head: JSON.stringify(value), parts: [] }),
    decode: (_id, { head }) => JSON.parse(head),
    indexRows: (value) => (entriesOf ? { entries: entriesOf(value), tallies: [] } : NO_ROWS),
  }
}
