import { hash } from 'node:crypto'
import { canonical } from './canonical.ts'

/** 120 bits of SHA-256, as 20 characters that are safe in a URL and in a key. */
export function digest(data: string | Buffer): string {
  return hash('sha256', data, 'base64url').slice(0, 20)
}

export function digestOfJson(text: string): string {
  return digest(canonical(text, 'exact'))
}

export function sameJson(a: string, b: string): boolean {
  return a === b || canonical(a, 'exact').equals(canonical(b, 'exact'))
}

/** For a value that went through the platform, whose protobuf keeps numbers as doubles. */
export function sameJsonAsDoubles(a: string, b: string): boolean {
  return a === b || canonical(a, 'doubles').equals(canonical(b, 'doubles'))
}

export function digestOfJsonAsDoubles(text: string): string {
  return digest(canonical(text, 'doubles'))
}
