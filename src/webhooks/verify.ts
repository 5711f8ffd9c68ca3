import { createHmac, createSecretKey } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import type { Settings } from '../config/settings.ts'
import { credentialsIn, sameBytes, secretMatcher } from '../support/signing/secrets.ts'
import { hasStandardSignature, standardKey } from '../support/signing/standard-webhooks.ts'
import { SECOND } from '../support/units.ts'

/**
 * Says why a delivery is not authentic, or nothing when it is. `now` is in milliseconds.
 * Without a body, it says only what the headers rule out.
 */
export type Verifier = (headers: IncomingHttpHeaders, body: Buffer | undefined, now: number) => string | undefined

const MISMATCH = 'no signature matches this body under WEBHOOK_SECRET'

function timestampFault(timestamp: string, now: number, toleranceMs: number): string | undefined {
  if (!/^\d+$/.test(timestamp)) return 'the signed timestamp is not a Unix time in seconds'
  if (Math.abs(Number(timestamp) - Math.floor(now / SECOND)) * SECOND > toleranceMs)
    return "the signed timestamp is further from this server's clock than WEBHOOK_TOLERANCE allows"
  return undefined
}

function standardVerifier(secrets: readonly string[], toleranceMs: number): Verifier {
  // Some senders sign with the secret as it is written.
  const keys = [...secrets.map(standardKey), ...secrets.map((secret) => createSecretKey(secret, 'utf8'))]
  return (headers, body, now) => {
    const id = headers['webhook-id'] ?? headers['svix-id']
    const timestamp = headers['webhook-timestamp'] ?? headers['svix-timestamp']
    const signatures = headers['webhook-signature'] ?? headers['svix-signature']
    if (typeof id !== 'string' || typeof timestamp !== 'string' || typeof signatures !== 'string')
      return 'the headers webhook-id, webhook-timestamp and webhook-signature are all required'
    const fault = timestampFault(timestamp, now, toleranceMs)
    if (fault || !body) return fault
    return hasStandardSignature(keys, id, timestamp, signatures, body) ? undefined : MISMATCH
  }
}

function hmacVerifier(secrets: readonly string[], headerNames: readonly string[], toleranceMs: number): Verifier {
  const faultIn = (header: string, body: Buffer | undefined, now: number): string | undefined => {
    const items = header.split(',').map((item) => item.trim())
    const timestamp = items.find((item) => item.startsWith('t='))?.slice('t='.length)
    const fault = timestamp === undefined ? undefined : timestampFault(timestamp, now, toleranceMs)
    if (fault || !body) return fault
    const digests = items
      .map((item) => item.replace(/^(sha256|v\d+)=/i, ''))
      .map((item) => Buffer.from(item, /^[\da-f]{64}$/i.test(item) ? 'hex' : 'base64'))
    const prefix = timestamp === undefined ? '' : `${timestamp}.`
    for (const secret of secrets) {
      const expected = createHmac('sha256', secret).update(prefix).update(body).digest()
      if (digests.some((digest) => sameBytes(digest, expected))) return undefined
    }
    return MISMATCH
  }
  return (headers, body, now) => {
    let fault: string | undefined = `the header ${headerNames.join(' or ')} is required`
    for (const name of headerNames) {
      const header = headers[name]
      if (fault && typeof header === 'string') fault = faultIn(header, body, now)
    }
    return fault
  }
}

function tokenVerifier(secrets: readonly string[]): Verifier {
  const isSecret = secretMatcher(secrets)
  return ({ authorization }) => {
    const basic = Buffer.from(credentialsIn(authorization, 'basic') ?? '', 'base64').toString()
    const presented = credentialsIn(authorization, 'bearer') ?? basic.slice(basic.indexOf(':') + 1)
    if (isSecret(presented)) return undefined
    return 'the Authorization header must hold WEBHOOK_SECRET, as a Bearer token or a Basic password'
  }
}

export function createVerifier(
  scheme: Settings['WEBHOOK_SCHEME'],
  secrets: readonly string[],
  headerNames: readonly string[],
  toleranceMs: number,
): Verifier {
  if (scheme === 'standard') return standardVerifier(secrets, toleranceMs)
  return scheme === 'hmac' ? hmacVerifier(secrets, headerNames, toleranceMs) : tokenVerifier(secrets)
}
