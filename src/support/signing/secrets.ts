import { hash, timingSafeEqual } from 'node:crypto'

export function sameBytes(a: Buffer, b: Buffer): boolean {
  return a.length === b.length && timingSafeEqual(a, b)
}

/** Makes a constant-time search for what goes with a secret. It compares hashes, so that not even a length shows. */
export function secretLookup<Value>(
  pairs: readonly (readonly [secret: string, value: Value])[],
): (candidate: string) => Value[] {
  const hashed = pairs.map(([secret, value]) => [hash('sha256', secret, 'buffer'), value] as const)
  return (candidate) => {
    const presented = hash('sha256', candidate, 'buffer')
    return hashed.filter(([known]) => sameBytes(known, presented)).map(([, value]) => value)
  }
}

export function secretMatcher(secrets: readonly string[]): (candidate: string) => boolean {
  const lookup = secretLookup(secrets.map((secret) => [secret, true]))
  return (candidate) => lookup(candidate).length > 0
}

/** What follows `scheme` in an Authorization header. */
export function credentialsIn(authorization: string | undefined, scheme: 'bearer' | 'basic'): string | undefined {
  const [, used, credentials] = /^(\S+)\s+(.*)$/.exec(authorization ?? '') ?? []
  return used?.toLowerCase() === scheme ? credentials : undefined
}

export function isSignatureHeader(name: string): boolean {
  return /signature|\bsig\b|hmac|digest|auth|token|secret/.test(name)
}

/** Not every "key": x-conversation-key is none. */
export function isCredentialHeader(name: string): boolean {
  const credential = /cookie|passw|credential|jwt|assertion|(^|^x|api|access|private|subscription|webhook)[-_]?key/
  return isSignatureHeader(name) || credential.test(name)
}
