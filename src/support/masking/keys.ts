// Masks the values under named keys, in JSON text, leaving every other character as it is.
import type { Span } from '../json/scan.ts'
import { endOfValue, skipSpace, textOf, visitChildren } from '../json/scan.ts'

export const MASK = '[redacted]'
const MASK_JSON = JSON.stringify(MASK)

/** Replaces a span of a text. */
export interface Edit {
  readonly span: Span
  readonly text: string
}

/** Keys are the same whatever their letter case, `_` or `-`. */
export function plainKey(key: string): string {
  return key.toLowerCase().replaceAll(/[_-]/g, '')
}

export class KeyNames {
  /** Matches any of the names, in any spelling that has no escape. */
  readonly pattern: string
  readonly #names: ReadonlySet<string>
  readonly #mention: RegExp

  constructor(names: readonly string[]) {
    this.#names = new Set(names.map(plainKey))
    this.pattern = Array.from(this.#names, (name) =>
      Array.from(name, (letter) => RegExp.escape(letter)).join('[_-]*'),
    ).join('|')
    this.#mention = new RegExp(`${this.pattern}|\\\\[u/]`, 'iu')
  }

  has(key: string): boolean {
    return this.#names.has(plainKey(key))
  }

  /** A quick test, which spares most texts a walk. */
  mayBeIn(text: string): boolean {
    return this.#mention.test(text)
  }
}

/** Calls `visit` for the outermost members, at any depth of the valid JSON at `start`, whose keys are wanted. */
export function eachMember(
  json: string,
  start: number,
  isWanted: (key: string) => boolean,
  visit: (key: string, span: Span) => void,
): number {
  const first = json[start]
  if (first !== '{' && first !== '[') return endOfValue(json, start)
  return visitChildren(json, start, (key, at) => {
    if (first === '[' || !isWanted(key)) return eachMember(json, at, isWanted, visit)
    const end = endOfValue(json, at)
    visit(key, [at, end])
    return end
  })
}

/** In order. A value that is masked already needs none. */
export function maskingEdits(json: string, start: number, names: KeyNames): Edit[] {
  const edits: Edit[] = []
  eachMember(
    json,
    skipSpace(json, start),
    (key) => names.has(key),
    (_key, span) => {
      if (textOf(json, span) !== MASK_JSON) edits.push({ span, text: MASK_JSON })
    },
  )
  return edits
}

export function edited(text: string, edits: readonly Edit[]): string {
  const pieces = edits.flatMap(({ span, text: replacement }, n) => [
    text.slice(edits[n - 1]?.span[1] ?? 0, span[0]),
    replacement,
  ])
  // Joining makes a copy. A slice would keep the whole of the unmasked text in memory.
  return edits.length === 0 ? text : [...pieces, text.slice(edits.at(-1)?.span[1])].join('')
}

/** Where a span that no edit cuts across lies after the edits. */
export function shifted([start, end]: Span, edits: readonly Edit[]): Span {
  const moved = (at: number): number =>
    edits.reduce((to, { span, text }) => (span[1] <= at ? to + text.length - (span[1] - span[0]) : to), at)
  return [moved(start), moved(end)]
}
