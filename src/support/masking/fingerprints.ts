// Finds values in a text without having them: by their length and a rolling hash, as Rabin and Karp do. So a value
// that has long left the store is still masked where a later error message quotes it.
import { hash } from 'node:crypto'
import type { Span } from '../json/scan.ts'
import type { Edit } from './keys.ts'
import { edited, MASK } from './keys.ts'

export type Fingerprint = readonly [length: number, hash: number]

/** Past this many steps of searching, a text is masked whole instead. */
const MOST_STEPS = 20_000_000

export class Fingerprints {
  readonly #base: number
  readonly #byLength = new Map<number, Set<number>>()

  constructor(key: string, known: readonly Fingerprint[] = []) {
    this.#base = hash('sha256', `fingerprints ${key}`, 'buffer').readInt32LE() | 1
    for (const [length, hashed] of known) this.#hashesOf(length).add(hashed)
  }

  get all(): Fingerprint[] {
    return [...this.#byLength].flatMap(([length, hashes]) =>
      Array.from(hashes, (hashed): Fingerprint => [length, hashed]),
    )
  }

  add(value: string): void {
    let hashed = 0
    for (let at = 0; at < value.length; at++) hashed = (Math.imul(hashed, this.#base) + value.charCodeAt(at)) | 0
    if (value.trim() !== '' && value !== MASK) this.#hashesOf(value.length).add(hashed)
  }

  /** Occurrences that overlap or touch become one mask. What is masked already stays as it is. */
  masked(text: string): string {
    if (this.#byLength.size === 0) return text
    if (text.length * this.#byLength.size > MOST_STEPS) return MASK
    return text
      .split(MASK)
      .map((piece) => this.#maskedPiece(piece))
      .join(MASK)
  }

  #maskedPiece(text: string): string {
    const edits: Edit[] = []
    for (const [start, end] of this.#occurrencesIn(text).sort((a, b) => a[0] - b[0])) {
      const last = edits.at(-1)?.span
      if (last && start <= last[1]) edits[edits.length - 1] = { span: [last[0], Math.max(last[1], end)], text: MASK }
      else edits.push({ span: [start, end], text: MASK })
    }
    return edited(text, edits)
  }

  #occurrencesIn(text: string): Span[] {
    const spans: Span[] = []
    for (const [length, hashes] of this.#byLength) {
      let [hashed, weightOfOldest] = [0, 1]
      for (let at = 0; at < text.length && length <= text.length; at++) {
        hashed = (Math.imul(hashed, this.#base) + text.charCodeAt(at)) | 0
        if (at < length) weightOfOldest = Math.imul(weightOfOldest, this.#base)
        else hashed = (hashed - Math.imul(text.charCodeAt(at - length), weightOfOldest)) | 0
        if (at + 1 >= length && hashes.has(hashed)) spans.push([at + 1 - length, at + 1])
      }
    }
    return spans
  }

  #hashesOf(length: number): Set<number> {
    return this.#byLength.getOrInsertComputed(length, () => new Set())
  }
}
