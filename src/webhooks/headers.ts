import type { IncomingHttpHeaders } from 'node:http'
import type { Arrival, Headers } from '../lifecycle/event.ts'
import { isCredentialHeader } from '../support/signing/secrets.ts'

export type HeaderFilter = (headers: IncomingHttpHeaders) => Headers

const anyOf = (...names: string[]): RegExp => new RegExp(`^(${names.join('|')})$`)

const TRANSPORT = anyOf('host|connection|accept.*|user-agent|content-length|content-type|transfer-encoding')

const OF_ONE_ATTEMPT = anyOf(
  '(webhook|svix|ce)-id|ce-time|date|(.*-)?(timestamp(-ms)?|idempotency-key)',
  '.*-(delivery|(delivery|event|request)-?id|(attempt|retry)(-.*)?|will-retry-after)',
  'forwarded|via|cdn-loop|.*-ip|x-(forwarded|original|envoy|azure|arr|vercel)-.*|(cf|fly|cloudfront)-.*|x-request-start',
  '(ce-)?trace(parent|state)|baggage|request-id|b3|x-(b3|datadog)-.*|.*-trace(-id|-context)?',
)

/** Keeps the headers in which a later setting might find a value, and no credential. */
export function headerFilter(secrets: readonly string[], signatureHeaders: readonly string[]): HeaderFilter {
  const isWanted = (name: string): boolean =>
    !TRANSPORT.test(name) && !isCredentialHeader(name) && !signatureHeaders.includes(name)
  return (headers) => {
    const kept: Record<string, string> = {}
    for (const [name, value] of Object.entries(headers))
      if (typeof value === 'string' && isWanted(name) && !secrets.some((secret) => value.includes(secret)))
        kept[name] = value
    return kept
  }
}

/** Whether a header may change when its sender tries again. */
export const isOfOneAttempt = (name: string): boolean => OF_ONE_ATTEMPT.test(name)

/** What tells two deliveries of one body apart, as text. A sender's retry has the same, and most have none. */
export function distinctionOf({ headers, batch }: Pick<Arrival, 'headers' | 'batch'>): string {
  const names = Object.keys(headers).filter((name) => !isOfOneAttempt(name))
  return [...names.sort().map((name) => `${name}: ${headers[name]}\n`), batch?.wrapper].join('')
}
