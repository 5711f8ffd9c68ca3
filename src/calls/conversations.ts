import type { Call, Subject } from '../lifecycle/call.ts'
import { asHeaderValue } from '../platform/client.ts'
import type { Index } from '../store/contract.ts'
import { entry } from '../store/contract.ts'
import type { Database } from '../store/database.ts'
import { idIn, label, positionAt, timeOf } from '../store/ids.ts'
import { jsonKind } from '../store/kind.ts'
import { eachPage } from '../store/paging.ts'
import type { Transaction } from '../store/transaction.ts'
import { digest } from '../support/json/equality.ts'
import { fieldIndex } from './indexes.ts'
import { CALL } from './kind.ts'

/** What is known of a conversation that none of its calls shows. */
export interface Conversation {
  readonly id: string
  readonly userId: string
  readonly seenAt: number
}

export const CONVERSATIONS_BY_AGE: Index = { name: 'conversations', value: 'seen-at' }

export function conversationsOfUser(userId: string): Index {
  return { name: 'conversations-of', value: label(userId) }
}

export const CONVERSATION = jsonKind<Conversation>('v', 'conversations', ({ id, userId, seenAt }) =>
  [CONVERSATIONS_BY_AGE, conversationsOfUser(userId)].map((index) => entry(index, positionAt(seenAt) + id)),
)

export function conversationIdOf(conversationKey: string): string {
  return idIn(CONVERSATION, conversationKey, digest(JSON.stringify(conversationKey)))
}

/** For a user whom a request names, and whom no call will show. */
export function rememberUser(transaction: Transaction, conversationKey: string, userId: string): void {
  const id = conversationIdOf(conversationKey)
  transaction.put(CONVERSATION, id, { id, userId, seenAt: transaction.now })
}

const PAGE_SIZE = 8
/** A deployment whose events name no user would otherwise read whole conversations, to no end. */
const CALLS_ASKED_FOR_USER = 48

/** The newest call that `fits`, among about the `latest` so many of a conversation. */
export async function findInConversation(
  database: Database,
  conversationKey: string,
  latest: number,
  fits: (call: Call) => boolean,
): Promise<Call | undefined> {
  const query = { indexes: [fieldIndex('conversationKey', conversationKey)], descending: true, limit: PAGE_SIZE }
  let pages = 0
  for await (const { found } of eachPage(database, CALL, query)) {
    const call = found.find(({ value }) => fits(value))?.value
    if (call || ++pages * PAGE_SIZE >= latest) return call
  }
  return undefined
}

/** The last user seen for a conversation: in an event, a result or a passed-on request. */
export async function lastUserOf(database: Database, conversationKey: string | null): Promise<string | null> {
  if (conversationKey === null) return null
  const [remembered, call] = await Promise.all([
    database.get(CONVERSATION, conversationIdOf(conversationKey)),
    findInConversation(database, conversationKey, CALLS_ASKED_FOR_USER, ({ userId }) => userId !== null),
  ])
  const seenOnCallAt = call ? (call.events.at(-1)?.receivedAt ?? timeOf(call.key)) : 0
  return remembered && remembered.seenAt >= seenOnCallAt ? remembered.userId : (call?.userId ?? null)
}

/** The `X-On-Behalf-Of` for a request about these calls, which are of one conversation. */
export async function onBehalfOf(
  database: Database,
  subjects: readonly [Subject, ...Subject[]],
): Promise<string | null> {
  const named = subjects.find(({ userId }) => userId !== null)?.userId
  return asHeaderValue(named ?? (await lastUserOf(database, subjects[0].conversationKey)))
}
