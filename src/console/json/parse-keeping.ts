import { endOfValue, skipSpace } from '../../support/json/scan.ts'
import type { JsonText } from './tokens.ts'

/** As `JSON.parse`, but each member with one of these names comes back as its source text, unless it is null. */
export function parseKeeping(names: readonly string[], json: JsonText): unknown {
  const keys = new Set(names.map((name) => JSON.stringify(name)))
  let rewritten = ''
  let copiedTo = 0
  let end = 0
  for (let quote = json.indexOf('"'); quote !== -1; quote = json.indexOf('"', end)) {
    end = endOfValue(json, quote)
    const colon = skipSpace(json, end)
    if (json[colon] !== ':' || !keys.has(json.slice(quote, end))) continue
    const start = skipSpace(json, colon + 1)
    end = endOfValue(json, start)
    const value = json.slice(start, end)
    rewritten += json.slice(copiedTo, start) + (value === 'null' ? value : JSON.stringify(value))
    copiedTo = end
  }
  return JSON.parse(rewritten + json.slice(copiedTo))
}
