import { createHmac, createSecretKey, type KeyObject } from 'node:crypto'

export const SECRET_PREFIX = 'whsec_'

export function standardKey(secret: string): KeyObject {
  const encoded = secret.startsWith(SECRET_PREFIX) ? secret.slice(SECRET_PREFIX.length) : secret
  return createSecretKey(encoded, 'base64')
}

export function standardSignature(key: KeyObject, id: string, timestamp: string, body: Buffer | string): string {
  return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64')}`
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
