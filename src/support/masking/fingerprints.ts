// Finds values in a text without having them: by their length and a rolling hash, as Rabin and Karp do. So a value
// that has long left the store is still masked where a later error message quotes it.
import type { Span } from '../json/scan.ts'

export type Fingerprint = readonly [length: number, hash: number]

/** These bound a call's size, and the time that masking it takes. */
const MOST_FINGERPRINTS = 1000
const MOST_STEPS = 2_000_000

export class Fingerprints {
  readonly #base: number
  readonly #byLength = new Map<number, Set<number>>()
  #count = 0
  #steps = 0

  /** `seed` is any 32 bits. */
  constructor(seed: number, known: readonly Fingerprint[]) {
    this.#base = seed | 1
    for (const fingerprint of known) this.#keep(fingerprint)
  }

  get all(): Fingerprint[] {
    return [...this.#byLength].flatMap(([length, hashes]) =>
      Array.from(hashes, (hashed): Fingerprint => [length, hashed]),
    )
  }

  get count(): number {
    return this.#count
  }

  /** One more than the most is kept, so that whoever is given them knows that others are missing. */
  get areIncomplete(): boolean {
    return this.#count > MOST_FINGERPRINTS
  }

  get longest(): number {
    return Math.max(0, ...this.#byLength.keys())
  }

  add(value: string): void {
    let hashed = 0
    for (let at = 0; at < value.length; at++) hashed = (Math.imul(hashed, this.#base) + value.charCodeAt(at)) | 0
    this.#keep([value.length, hashed])
  }

  /** Takes the steps for searching this text. False if it cannot be searched for every value. */
  affords(text: string): boolean {
    const steps = this.#steps + text.length * this.#byLength.size
    if (this.areIncomplete || steps > MOST_STEPS) return false
    this.#steps = steps
    return true
  }

  occurrencesIn(text: string): Span[] {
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

  #keep([length, hashed]: Fingerprint): void {
    if (this.areIncomplete) return
    const hashes = this.#byLength.getOrInsertComputed(length, () => new Set())
    if (!hashes.has(hashed)) this.#count++
    hashes.add(hashed)
  }
}
