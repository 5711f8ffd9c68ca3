// A seal is what stays of a JSON value whose text has been masked or erased: keyed digests, by which it still compares.
import { digest, digestOfJson, digestOfJsonAsDoubles, sameJson, sameJsonAsDoubles } from '../support/json/equality.ts'

export interface Seal {
  /** The store's one key for digests. Each seal carries it, so that comparing needs nothing else. */
  readonly key: string
  readonly exact: string
  readonly asDoubles: string
}

/** With a seal, `text` is not the real value. */
export interface Comparable {
  readonly text: string
  readonly seal: Seal | null
}

export function keyed(key: string, plainDigest: string): string {
  return digest(`${key} ${plainDigest}`)
}

export function sealOf(key: string, text: string): Seal {
  return { key, exact: keyed(key, digestOfJson(text)), asDoubles: keyed(key, digestOfJsonAsDoubles(text)) }
}

/** `asDoubles` is for a value that went through the platform. */
export function isSameValue(a: Comparable, b: Comparable, numbers: 'exact' | 'asDoubles'): boolean {
  const key = (a.seal ?? b.seal)?.key
  if (key === undefined) return (numbers === 'exact' ? sameJson : sameJsonAsDoubles)(a.text, b.text)
  return (a.seal ?? sealOf(key, a.text))[numbers] === (b.seal ?? sealOf(key, b.text))[numbers]
}
