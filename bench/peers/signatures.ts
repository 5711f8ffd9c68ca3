// Standard Webhooks, straight on node:crypto.
import { createHmac, createSecretKey, type KeyObject, timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import { SECRET } from './common.ts'

const TOLERANCE_SECONDS = 300

const keyOf = (secret: string): KeyObject => createSecretKey(secret.replace('whsec_', ''), 'base64')
const INBOUND = keyOf(SECRET)
const OUTBOUND = keyOf(String(process.env.OUTBOUND_SECRET))

export function isAuthentic(headers: IncomingHttpHeaders, body: Buffer): boolean {
  const timestamp = headers['webhook-timestamp']
  const expected = createHmac('sha256', INBOUND).update(`${headers['webhook-id']}.${timestamp}.`).update(body).digest()
  const given = Buffer.from(String(headers['webhook-signature']).slice('v1,'.length), 'base64')
  const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= TOLERANCE_SECONDS
  return isFresh && given.length === expected.length && timingSafeEqual(given, expected)
}

export function signedHeaders(id: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000))
  const signature = createHmac('sha256', OUTBOUND).update(`${id}.${timestamp}.${body}`).digest('base64')
  return {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  }
}
