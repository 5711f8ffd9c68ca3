import { unescaped } from '../json/escapes.ts'
import { attempt, parseJson, Unreadable } from '../json/parse.ts'
import type { Scalar } from '../json/scalars.ts'
import { scalarsIn } from '../json/scalars.ts'
import type { Span } from '../json/scan.ts'
import { textOf } from '../json/scan.ts'
import type { Edit } from '../text-edits.ts'
import { edited } from '../text-edits.ts'
import type { Fingerprints } from './fingerprints.ts'
import type { KeyNames } from './keys.ts'
import { looseValuesIn } from './loose-values.ts'
import { MASK, withMasksOver } from './mask.ts'

const MASK_JSON = JSON.stringify(MASK)
/** As `\u00e9` is to `é`. */
const LONGEST_ESCAPE = 6
/** Each service that passes an error on may put its JSON into a string of its own. */
const DEEPEST_QUOTING = 3

const looksLikeJson = (text: string): boolean => /^\s*[[{]/.test(text)

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1)
/** With only the escapes that JSON needs, as writers differ on the others. */
const plainly = (text: string): string => (/\\[u/]/.test(text) ? unescaped(text, escaped) : text)

/** How a message may quote a value: as it is, in JSON, or in a URL. */
function spellingsOf(value: string): string[] {
  if (!/[^\w.-]/.test(value)) return [value]
  const inJson = [value]
  while (inJson.length <= DEEPEST_QUOTING) inJson.push(escaped(inJson.at(-1) as string))
  return [...new Set([...inJson, encodeURIComponent(value.toWellFormed())])].map(plainly)
}

function withScalars(json: string, change: (text: string) => string): string {
  const editsOf = ({ text, span }: Scalar): Edit[] => {
    const changed = change(text)
    return changed === text ? [] : [{ span, text: JSON.stringify(changed) }]
  }
  return edited(json, scalarsIn(json).flatMap(editsOf))
}

/**
 * Masks the texts of one call. In data, that is the values of the named keys. It learns those, and in a report, such
 * as an error, it masks them wherever they are quoted.
 */
export class Masker {
  readonly fingerprints: Fingerprints
  readonly #names: KeyNames

  constructor(names: KeyNames, fingerprints: Fingerprints) {
    this.#names = names
    this.fingerprints = fingerprints
  }

  /** For valid JSON. Tools often give JSON inside a string, so the keys are looked for there too. */
  data(json: string): string {
    if (!this.#names.mayBeIn(json)) return json
    const masked = this.#withoutNamedValues(json)
    // Such keys have escaped quotes, or single ones.
    if (!/[\\']/.test(masked)) return masked
    return withScalars(masked, (text) => (looksLikeJson(text) ? this.#prose(text, () => []) : text))
  }

  /** The first step for a report that is valid JSON. Take it for each before the second, as one may quote another. */
  draft(json: string): string {
    if (!this.#names.mayBeIn(json)) return json
    const draft = this.#withoutNamedValues(json)
    for (const { text } of scalarsIn(draft)) this.#learnLooseValues(plainly(text))
    return draft
  }

  /** One that cannot be searched is masked whole. An object stays one, as a result must be. */
  report(draft: string): string {
    if (!/["\d]/.test(draft)) return draft
    if (!this.fingerprints.affords(draft)) return draft.startsWith('{') ? `{"error":${MASK_JSON}}` : MASK_JSON
    return withScalars(draft, (text) => this.#prose(text))
  }

  /** For what a peer said, which may be anything. */
  text(text: string): string {
    if (looksLikeJson(text) && !(attempt(() => parseJson(text)) instanceof Unreadable))
      return this.report(this.draft(text))
    this.#learnLooseValues(plainly(text))
    return this.fingerprints.affords(text) ? this.#prose(text) : MASK
  }

  /** For the start of a longer text. Half a value cannot be found, so all goes that could be one. */
  cutText(start: string): string {
    const masked = this.text(start)
    const doubtful = LONGEST_ESCAPE * this.fingerprints.longest
    return doubtful === 0 ? masked : withMasksOver(masked, [[Math.max(masked.length - doubtful, 0), masked.length]])
  }

  #withoutNamedValues(json: string): string {
    const spans = this.#names.valuesIn(json).filter((span) => textOf(json, span) !== MASK_JSON)
    for (const span of spans) for (const { text, isKey } of scalarsIn(textOf(json, span))) if (!isKey) this.#learn(text)
    return edited(
      json,
      spans.values().map((span) => ({ span, text: MASK_JSON })),
    )
  }

  /** Both kinds of span are found first, since masking part of a value would hide the rest from its fingerprint. */
  #prose(written: string, quotedIn = (text: string): Span[] => this.fingerprints.occurrencesIn(text)): string {
    const text = plainly(written)
    const masked = withMasksOver(text, this.#learnLooseValues(text).concat(quotedIn(text)))
    return masked === text ? written : masked
  }

  #learnLooseValues(text: string): Span[] {
    return looseValuesIn(text, this.#names, (scalar) => this.#learn(unescaped(scalar)))
  }

  /** An excerpt may be cut in the middle of a mask. */
  #learn(written: string): void {
    const value = written.trim()
    if (MASK.startsWith(value) || this.fingerprints.areIncomplete) return
    for (const spelling of spellingsOf(value)) this.fingerprints.add(spelling)
  }
}
