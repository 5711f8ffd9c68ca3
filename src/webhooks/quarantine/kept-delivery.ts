import type { IncomingHttpHeaders } from 'node:http'
import type { Headers } from '../../lifecycle/event.ts'
import type { Index } from '../../store/contract.ts'
import { positionAt } from '../../store/ids.ts'
import type { Kind } from '../../store/kind.ts'
import { isCredentialHeader } from '../../support/signing/secrets.ts'
import type { Delivery } from '../read-delivery.ts'

/** A delivery that is stored by itself, so that a replay can read it again. */
export interface KeptDelivery extends Delivery {
  readonly id: string
  readonly headers: Headers
  readonly reason: string
}

export type HeaderFilter = (headers: IncomingHttpHeaders) => Headers

const TRANSPORT_HEADER = /^(host|connection|accept.*|user-agent|content-length|content-type|transfer-encoding)$/

/** Keeps the headers in which a later setting might find a value, and no credential. */
export function headerFilter(secrets: readonly string[], signatureHeaders: readonly string[]): HeaderFilter {
  const isWanted = (name: string): boolean =>
    !TRANSPORT_HEADER.test(name) && !isCredentialHeader(name) && !signatureHeaders.includes(name)
  return (headers) => {
    const kept: Record<string, string> = {}
    for (const [name, value] of Object.entries(headers))
      if (typeof value === 'string' && isWanted(name) && !secrets.some((secret) => value.includes(secret)))
        kept[name] = value
    return kept
  }
}

/** The body is stored in base64, since it need not be text. */
export function keptDeliveryKind(letter: string, name: string, index: Index): Kind<KeptDelivery> {
  return {
    letter,
    name,
    indexUses: { [index.name]: 'counted' },
    encode: ({ bytes, receivedAt, headers, reason }) => ({
      head: JSON.stringify({ receivedAt, headers, reason }),
      parts: [bytes.toString('base64')],
    }),
    decode: (id, { head, parts }) => ({ id, bytes: Buffer.from(parts[0] ?? '', 'base64'), ...JSON.parse(head) }),
    indexRows: ({ id, receivedAt }) => ({ entries: [{ ...index, member: positionAt(receivedAt) + id }], tallies: [] }),
  }
}
