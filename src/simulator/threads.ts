import { randomUUID } from 'node:crypto'
import type { SimulatedCall } from './calls.ts'
import { refusal } from './faults.ts'
import type { Reply } from './loopback-server.ts'

/** The run that a message begins. */
export type Run = Pick<SimulatedCall, 'conversationKey' | 'runId' | 'userId'>

/** Observed: a public client posts to each of these under /api/v1/llm/, beside the listing and the result routes. */
export const THREAD_OPERATIONS = [
  'create-thread',
  'update-settings',
  'update-default-generation-config',
  'send-message',
  'conversation-state',
  'search-memories',
] as const
export type ThreadOperation = (typeof THREAD_OPERATIONS)[number]

/** Observed: `send-message` takes `conversationKey` and answers `{runId}`. All else here is assumed. */
export function answerThreadOperation(
  operation: ThreadOperation,
  { conversationKey, userId }: Omit<Run, 'runId'>,
  onMessage: (run: Run) => void,
): Reply {
  if (operation === 'create-thread') return { status: 200, body: { conversationKey: randomUUID() } }
  if (operation !== 'send-message') return { status: 200, body: {} }
  if (!conversationKey) return refusal(400, 'conversationKey is required')
  const runId = `run_${randomUUID().slice(0, 8)}`
  onMessage({ conversationKey, runId, userId })
  return { status: 200, body: { runId } }
}
