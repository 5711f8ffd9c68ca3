import { hash } from 'node:crypto'
import { canonical, type Style } from './canonical.ts'
import { ALPHABETICAL, BY_HASH } from './member-order.ts'

/** Digests are stored, so what this style writes never changes. */
const DIGESTED: Style = { numbers: 'exact', rank: ALPHABETICAL }
const EXACT: Style = { numbers: 'exact', rank: BY_HASH }
const AS_DOUBLES: Style = { numbers: 'doubles', rank: BY_HASH }

/** 120 bits of SHA-256, as 20 characters that are safe in a URL and in a key. */
export function digest(data: string | Buffer): string {
  return hash('sha256', data, 'base64url').slice(0, 20)
}

export function digestOfJson(text: string): string {
  return digest(canonical(text, DIGESTED))
}

export function sameJson(a: string, b: string): boolean {
  return a === b || canonical(a, EXACT).equals(canonical(b, EXACT))
}

/** For a value that went through the platform, whose protobuf keeps numbers as doubles. */
export function sameJsonAsDoubles(a: string, b: string): boolean {
  return a === b || canonical(a, AS_DOUBLES).equals(canonical(b, AS_DOUBLES))
}

export function digestOfJsonAsDoubles(text: string): string {
  return digest(canonical(text, { ...DIGESTED, numbers: 'doubles' }))
}
