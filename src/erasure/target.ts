// What belongs to the user or the conversation that is being erased.

import { CONVERSATION, conversationIdOf, conversationsOfUser } from '../calls/conversations.ts'
import { fieldIndex } from '../calls/indexes.ts'
import { CALL } from '../calls/kind.ts'
import type { Call } from '../lifecycle/call.ts'
import { userIn } from '../platform/client.ts'
import type { Database } from '../store/database.ts'
import { eachPage } from '../store/paging.ts'
import { ApiError } from '../support/errors.ts'
import { unescaped } from '../support/json/escapes.ts'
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

/** In small pages, so that events never wait long behind them. Newest first, so that new calls cannot prolong it. */
async function* callsWith(database: Database, field: Target['field'], id: string): AsyncIterable<Call[]> {
  const query = { indexes: [fieldIndex(field, id)], descending: true, limit: PAGE_SIZE }
  for await (const { found } of eachPage(database, CALL, query))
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

/** The ids of the conversations that may be remembered or watched for the target, even without a call. */
export async function* conversationsOf(database: Database, { field, id }: Target): AsyncIterable<string[]> {
  if (field === 'conversationKey') return yield [conversationIdOf(id)]
  const query = { indexes: [conversationsOfUser(id)], limit: PAGE_SIZE }
  for await (const { found } of eachPage(database, CONVERSATION, query)) yield found.map(({ value }) => value.id)
}

/** A delivery need not be valid JSON, and may have its JSON inside a string. */
function holdsAsString(text: string, id: string): boolean {
  const plain = unescaped(text)
  return [plain, unescaped(plain)].some((each) => each.includes(`"${id}"`))
}

export function namesTarget({ bytes, headers, batch }: KeptDelivery, { id }: Target): boolean {
  const inHeader = Object.values(headers).some((value) => value === id || userIn(value) === id)
  return inHeader || [bytes.toString(), batch?.wrapper ?? ''].some((text) => holdsAsString(text, id))
}
