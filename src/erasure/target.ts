// What belongs to the user or the conversation that is being erased.

import { fieldIndex } from '../calls/indexes.ts'
import { CALL } from '../calls/kind.ts'
import type { Call } from '../lifecycle/call.ts'
import { userIn } from '../platform/client.ts'
import type { Database } from '../store/database.ts'
import { eachPage } from '../store/paging.ts'
import { ApiError } from '../support/errors.ts'
import { isJson } from '../support/json/values.ts'
import type { KeptDelivery } from '../webhooks/quarantine/kept-delivery.ts'
import type { ErasureRequest } from './schemas.ts'

export interface Target {
  readonly field: 'userId' | 'conversationKey'
  readonly id: string
}

const PAGE_SIZE = 32

export function targetOf({ userId, conversationKey }: ErasureRequest): Target {
  if (userId && !conversationKey) return { field: 'userId', id: userId }
  if (conversationKey && !userId) return { field: 'conversationKey', id: conversationKey }
  throw new ApiError('invalid_request', 'give exactly one of userId and conversationKey')
}

/** In small pages, so that events never wait long behind them. */
export async function* callsWith(database: Database, field: Target['field'], id: string): AsyncIterable<Call[]> {
  for await (const { found } of eachPage(database, CALL, { indexes: [fieldIndex(field, id)], limit: PAGE_SIZE }))
    yield found.map(({ value }) => value).filter((call) => call[field] === id)
}

/**
 * A user also has the calls without a user in their conversations. Those come first: once the user's own calls have
 * gone, an erasure that starts again could not find them.
 */
export async function* callsOf(database: Database, { field, id }: Target): AsyncIterable<Call[]> {
  const seen = new Set<string | null>([null])
  for await (const own of callsWith(database, field, id)) {
    for (const { conversationKey } of field === 'userId' ? own : []) {
      if (seen.has(conversationKey)) continue
      seen.add(conversationKey)
      for await (const calls of callsWith(database, 'conversationKey', conversationKey as string))
        yield calls.filter(({ userId }) => userId === null)
    }
    yield own
  }
}

/** A delivery need not be valid JSON, so each quoted text is tried, from every quote. */
function holdsAsString(text: string, id: string): boolean {
  if (text.includes(JSON.stringify(id))) return true
  if (!text.includes('\\')) return false
  const longest = 6 * id.length + 2
  for (let start = text.indexOf('"'); start !== -1; start = text.indexOf('"', start + 1)) {
    const quoted = /^"(?:[^"\\]|\\.)*"/.exec(text.slice(start, start + longest))?.[0]
    if (quoted?.includes('\\') && isJson(quoted) && JSON.parse(quoted) === id) return true
  }
  return false
}

export function namesTarget({ bytes, headers, batch }: KeptDelivery, { id }: Target): boolean {
  const inHeader = Object.values(headers).some((value) => value === id || userIn(value) === id)
  return inHeader || [bytes.toString(), batch?.wrapper ?? ''].some((text) => holdsAsString(text, id))
}
