import { createHmac } from 'node:crypto'
import { SUBMIT_PATH } from '../../src/platform/wire.ts'
import { standardHeaders, standardKey } from '../../src/support/signing/standard-webhooks.ts'
import { CREDENTIALS } from '../../test/fixtures/api-client.ts'
import type { Call } from './calls.ts'
import type { Delivery } from './workload.ts'

export interface Post {
  path: string
  headers: Record<string, string>
  body: string
}

export type Signer = (delivery: Delivery) => Post

const { API_TOKEN, WEBHOOK_SECRET } = CREDENTIALS
export const AUTHORIZATION = { authorization: `Bearer ${API_TOKEN}` }

const KEYS = [standardKey(WEBHOOK_SECRET)]
const JSON_TYPE = { 'content-type': 'application/json' }

export const signStandard: Signer = ({ id, body }) => ({
  path: '/webhooks',
  headers: { ...JSON_TYPE, ...standardHeaders(KEYS, id, body) },
  body,
})

export const signLikeGitHub: Signer = ({ id, body }) => ({
  path: '/webhooks',
  headers: {
    ...JSON_TYPE,
    'x-github-delivery': id,
    'x-github-event': 'push',
    'x-hub-signature-256': `sha256=${createHmac('sha256', WEBHOOK_SECRET).update(body).digest('hex')}`,
  },
  body,
})

export function resultOf({ conversationKey, runId, id, name, resultJson }: Call): Post {
  const result = `{"toolCallId":"${id}","toolName":"${name}","resultJson":${resultJson}}`
  return {
    path: SUBMIT_PATH,
    headers: { ...JSON_TYPE, ...AUTHORIZATION },
    body: `{"conversationKey":"${conversationKey}","runId":"${runId}","results":[${result}]}`,
  }
}

export function erasureOf(userId: string): Post {
  return { path: '/v1/erasures', headers: { ...JSON_TYPE, ...AUTHORIZATION }, body: JSON.stringify({ userId }) }
}

/** What a client of the platform sends about a conversation. */
export function operationOn(
  { conversationKey, userId }: Pick<Call, 'conversationKey' | 'userId'>,
  path: string,
  apiKey: string,
): Post {
  return {
    path,
    headers: { ...JSON_TYPE, 'x-api-key': apiKey, 'x-on-behalf-of': userId },
    body: JSON.stringify({ conversationKey }),
  }
}
