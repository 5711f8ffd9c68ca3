// Finds the values of named keys in text that need not be JSON: JSON that is cut short or escaped, a language's own
// notation, a query, or words such as `iban: DE02 1203`. Each pattern takes time in step with the text.
import type { Span } from '../json/scan.ts'
import { textOf } from '../json/scan.ts'
import type { KeyNames } from './keys.ts'

const IN_KEY = /[^\s"'`\\.,;:=&?<>()[\]{}/]/.source
const END_OF_KEY = /\\{0,31}["'`\]]?/.source
const SPACE = /(?:\s|\\{1,16}[nrt]){0,200}/.source
const KEY = new RegExp(`(?<!${IN_KEY}|</)(${IN_KEY}{1,200})${END_OF_KEY}${SPACE}(?:=>|[:=>])${SPACE}`, 'g')
const OPENING_QUOTE = /\\*["']/y
const BARE_VALUE = /[^,;&}\]\r\n<]+/y
const TOKEN = /(?<!\\)\\*["']|[[\]{}]|-?\d[\d.]*/g
const AFTER_KEY = /\s*(?::|=>)/y

/** After this many values, the rest of a text counts as one. */
const MOST_VALUES = 10_000

/** Is given each string and number within a value, as it is written. */
type Learn = (scalar: string) => void

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at
  return pattern.exec(text)
}

/** Without its quotes. Where those are themselves escaped, each backslash inside is doubled once more. */
function quotedAt(text: string, start: number, quote: string): Span {
  const from = start + quote.length
  for (let at = text.indexOf(quote, from); at !== -1; at = text.indexOf(quote, at + 1)) {
    let backslashes = 0
    while (text[at - 1 - backslashes] === '\\') backslashes++
    if (backslashes % (2 * quote.length) === 0) return [from, at]
  }
  return [from, text.length]
}

function bracketedAt(text: string, start: number, learn: Learn): Span {
  let [end, depth] = [start, 0]
  do {
    const found = matchAt(TOKEN, text, end)
    if (!found) return [start, text.length]
    const [token] = found
    end = found.index + token.length
    if (token === '[' || token === '{') depth++
    else if (token === ']' || token === '}') depth--
    else if (/\d/.test(token)) learn(token)
    else {
      const quoted = quotedAt(text, found.index, token)
      end = quoted[1] + token.length
      if (!matchAt(AFTER_KEY, text, end)) learn(textOf(text, quoted))
    }
  } while (depth > 0)
  return [start, end]
}

function valueAt(text: string, start: number, learn: Learn): Span | undefined {
  if (text[start] === '[' || text[start] === '{') return bracketedAt(text, start, learn)
  const quote = matchAt(OPENING_QUOTE, text, start)?.[0]
  const bare = quote ? undefined : matchAt(BARE_VALUE, text, start)?.[0].trimEnd()
  const span: Span = quote ? quotedAt(text, start, quote) : [start, start + (bare?.length ?? 0)]
  learn(textOf(text, span))
  return span[1] > span[0] ? span : undefined
}

/** A value that is cut short reaches to the end of the text. */
export function looseValuesIn(text: string, names: KeyNames, learn: Learn): Span[] {
  const spans: Span[] = []
  for (let found = names.mayBeIn(text) && matchAt(KEY, text, 0); found; ) {
    const [keyed, key = ''] = found
    const start = found.index + keyed.length
    // An escaped line break or tab leaves its letter before the key.
    const isNamed = names.has(key) || (text[found.index - 1] === '\\' && names.has(key.slice(1)))
    if (isNamed && spans.length === MOST_VALUES) return [...spans, [start, text.length]]
    const span = isNamed ? valueAt(text, start, learn) : undefined
    if (span) spans.push(span)
    found = matchAt(KEY, text, span?.[1] ?? start)
  }
  return spans
}
