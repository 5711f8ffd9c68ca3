import { attempt, parseJson, Unreadable } from '../json/parse.ts'
import { someScalar } from '../json/scalars.ts'
import { textOf } from '../json/scan.ts'
import type { Fingerprints } from './fingerprints.ts'
import type { Edit } from './keys.ts'
import { edited, type KeyNames, MASK, maskingEdits } from './keys.ts'

/** A quoted string, whose quotes may be escaped; the start of an object or a list; or a bare word or number. */
const LOOSE_VALUE = String.raw`(?<quote>\\*["']).*?(?:(?<!\\)\k<quote>|$)|(?<opening>[\[{])|[^,;&}\]\r\n<"']+`

/** The end of a bracketed value in text that need not be JSON, or of the text if it is cut short. */
function endOfBrackets(text: string, start: number): number {
  let depth = 0
  for (const { 0: token, index } of text.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|[[\]{}]/g)) {
    if (token === '[' || token === '{') depth++
    else if (token.length === 1 && --depth === 0) return start + index + 1
  }
  return text.length
}

function unescaped(text: string): string {
  return text.replaceAll(/\\u([\da-f]{4})|\\\//gi, (_, hex?: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : '/',
  )
}

/** Masks the texts of one call, and learns the values that it masks, so as to find them where they are only quoted. */
export class Masker {
  readonly fingerprints: Fingerprints
  readonly #names: KeyNames

  constructor(names: KeyNames, fingerprints: Fingerprints) {
    this.#names = names
    this.fingerprints = fingerprints
  }

  /** For arguments and results: the values under the named keys, within the valid JSON at `start`. */
  editsOfData(json: string, start = 0): Edit[] {
    const edits = maskingEdits(json, start, this.#names)
    for (const { span } of edits)
      someScalar(textOf(json, span), (value) => {
        this.fingerprints.add(value)
        return false
      })
    return edits
  }

  data(json: string): string {
    return this.#names.mayBeIn(json) ? edited(json, this.editsOfData(json)) : json
  }

  /** For an error or an end reason, as valid JSON: also what its strings and numbers quote. */
  report(json: string): string {
    const withoutKeys = this.data(json)
    const edits: Edit[] = []
    someScalar(withoutKeys, (value, span) => {
      const masked = this.#prose(value)
      if (masked !== value) edits.push({ span, text: JSON.stringify(masked) })
      return false
    })
    return edited(withoutKeys, edits)
  }

  /** For what a peer said, which may be JSON, JSON that is cut short, a language's own notation, or plain words. */
  text(text: string): string {
    const isJson = /^\s*[[{]/.test(text) && !(attempt(() => parseJson(text)) instanceof Unreadable)
    return isJson ? this.report(text) : this.#prose(text)
  }

  #prose(written: string): string {
    const text = unescaped(written)
    const masked = this.fingerprints.masked(this.#names.mayBeIn(text) ? this.#withoutLooseValues(text) : text)
    return masked === text ? written : masked
  }

  #withoutLooseValues(text: string): string {
    const keyed = new RegExp(
      String.raw`(?<![\p{L}\p{N}])(?<!\p{L}[_-])(?:${this.#names.pattern})[_-]*\\*["']?\s*(?:=>|[:=>])\s*(?<value>${LOOSE_VALUE})`,
      'disug',
    )
    const edits: Edit[] = []
    for (let found = keyed.exec(text); found; found = keyed.exec(text)) {
      const [start, end] = found.indices?.groups?.value ?? [0, 0]
      const { quote = '', opening } = found.groups ?? {}
      keyed.lastIndex = opening ? endOfBrackets(text, start) : end
      if (!opening)
        this.fingerprints.add(
          text
            .slice(start, end)
            .replaceAll(/^\\*["']|\\*["']$/g, '')
            .trim(),
        )
      edits.push({ span: [start, keyed.lastIndex], text: quote + MASK + quote })
    }
    return edited(text, edits)
  }
}
