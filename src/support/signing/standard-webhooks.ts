import { createHmac, createSecretKey, type KeyObject } from 'node:crypto'
import { sameBytes } from './secrets.ts'

export const SECRET_PREFIX = 'whsec_'

export function standardKey(secret: string): KeyObject {
  const encoded = secret.startsWith(SECRET_PREFIX) ? secret.slice(SECRET_PREFIX.length) : secret
  return createSecretKey(encoded, 'base64')
}

export function standardSignature(key: KeyObject, id: string, timestamp: string, body: Buffer | string): string {
  return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64')}`
}

/** Whether any of the signatures in the header is that of any key. */
export function hasStandardSignature(
  keys: readonly KeyObject[],
  id: string,
  timestamp: string,
  header: string,
  body: Buffer,
): boolean {
  // A repeated header arrives joined by a comma and a space.
  const presented = header.split(/,?\s+/).map((signature) => Buffer.from(signature))
  return keys.some((key) => {
    const expected = Buffer.from(standardSignature(key, id, timestamp, body))
    return presented.some((signature) => sameBytes(signature, expected))
  })
}

/** Signs with every key, so that a receiver may hold any one of them during a rotation. */
export function standardHeaders(keys: readonly KeyObject[], id: string, body: Buffer | string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000))
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': keys.map((key) => standardSignature(key, id, timestamp, body)).join(' '),
  }
}
