import { createHmac, randomUUID } from 'node:crypto'
import type { Settings } from '../../config/settings.ts'
import { standardHeaders, standardKey } from '../../support/signing/standard-webhooks.ts'
import { localCredential } from './local-settings.ts'
import type { Headers } from './options.ts'

/** Adds what WEBHOOK_SCHEME asks of a sender. A `webhook-id` that is there already is kept, and signed. */
export function sign(settings: Settings, body: Buffer, headers: Headers): Headers {
  const secret = localCredential(settings, 'WEBHOOK_SECRET')
  switch (settings.WEBHOOK_SCHEME) {
    case 'standard':
      return {
        ...headers,
        ...standardHeaders([standardKey(secret)], headers['webhook-id'] ?? `msg_${randomUUID()}`, body),
      }
    case 'hmac': {
      const [name] = settings.WEBHOOK_SIGNATURE_HEADER as [string]
      return { ...headers, [name]: createHmac('sha256', secret).update(body).digest('hex') }
    }
    case 'token':
      // As a Basic password, which may hold any character.
      return { ...headers, authorization: `Basic ${Buffer.from(`:${secret}`).toString('base64')}` }
  }
}
