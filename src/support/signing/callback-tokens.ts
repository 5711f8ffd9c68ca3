import { createHmac, hkdfSync } from 'node:crypto'
import { sameBytes } from './secrets.ts'

/**
 * Tokens that each open the result route of one call. They are derived from WEBHOOK_SECRET, which every replica has
 * and no handler does, so nothing needs storing, and no handler can make another call's token.
 */
export class CallbackTokens {
  readonly #keys: readonly Buffer[]

  constructor(secrets: readonly string[]) {
    this.#keys = secrets.map((secret) => Buffer.from(hkdfSync('sha256', secret, '', 'toolhook callback tokens', 32)))
  }

  tokenFor(callKey: string): string {
    return signed(this.#keys[0] as Buffer, callKey)
  }

  opens(token: string, callKey: string): boolean {
    return this.#keys.some((key) => sameBytes(Buffer.from(signed(key, callKey)), Buffer.from(token)))
  }
}

function signed(key: Buffer, callKey: string): string {
  return `thcb_${createHmac('sha256', key).update(callKey).digest('base64url')}`
}
