import type { Span } from './scan.ts'
import { endOfValue, keyAt, skipSpace } from './scan.ts'

/** Visits each string and number that is a value, not a key, in valid JSON. Stops at the first that gives true. */
export function someScalar(json: string, test: (text: string, span: Span) => boolean): boolean {
  const starts = /["\d-]/g
  for (let found = starts.exec(json); found; found = starts.exec(json)) {
    const [start, end] = [found.index, endOfValue(json, found.index)]
    starts.lastIndex = end
    if (json[skipSpace(json, end)] === ':') continue
    if (test(found[0] === '"' ? keyAt(json, start, end) : json.slice(start, end), [start, end])) return true
  }
  return false
}
