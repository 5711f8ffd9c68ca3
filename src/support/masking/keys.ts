import type { Span } from '../json/scan.ts'
import { endOfValue, skipSpace, visitChildren } from '../json/scan.ts'
import { folded } from '../letter-case.ts'

/** Keys are the same whatever their letter case, `_` or `-`. */
export function plainKey(key: string): string {
  return folded(key.replaceAll(/[_-]/g, ''))
}

export class KeyNames {
  readonly #names: ReadonlySet<string>
  readonly #mention: RegExp

  constructor(names: readonly string[]) {
    this.#names = new Set(names.map(plainKey))
    const spellings = Array.from(this.#names, (name) =>
      Array.from(name, (letter) => RegExp.escape(letter)).join('[_-]*'),
    )
    // An escape may spell any letter, and beyond ASCII a pattern knows too little of letter case.
    this.#mention = new RegExp([...spellings, String.raw`\\u`, String.raw`[^\0-\x7f]`].join('|'), 'i')
  }

  has(key: string): boolean {
    return this.#names.has(plainKey(key))
  }

  /** A quick test, which spares most texts a walk. */
  mayBeIn(text: string): boolean {
    return this.#mention.test(text)
  }

  /** The outermost values under these keys, at any depth of valid JSON, in order. */
  valuesIn(json: string): Span[] {
    const spans: Span[] = []
    const descend = (start: number): number => {
      const first = json[start]
      if (first !== '{' && first !== '[') return endOfValue(json, start)
      return visitChildren(json, start, (key, at) => {
        if (first === '[' || !this.has(key)) return descend(at)
        const end = endOfValue(json, at)
        spans.push([at, end])
        return end
      })
    }
    descend(skipSpace(json, 0))
    return spans
  }
}
