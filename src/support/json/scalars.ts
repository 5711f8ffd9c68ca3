import type { Span } from './scan.ts'
import { endOfValue, keyAt, skipSpace } from './scan.ts'

export interface Scalar {
  /** A string's value, or a number as it is written. */
  readonly text: string
  readonly span: Span
  readonly isKey: boolean
}

/** The strings and numbers of valid JSON, in order. */
export function* scalarsIn(json: string): Generator<Scalar> {
  const starts = /["\d-]/g
  for (let found = starts.exec(json); found; found = starts.exec(json)) {
    const [start, end] = [found.index, endOfValue(json, found.index)]
    starts.lastIndex = end
    const text = found[0] === '"' ? keyAt(json, start, end) : json.slice(start, end)
    yield { text, span: [start, end], isKey: json[skipSpace(json, end)] === ':' }
  }
}
