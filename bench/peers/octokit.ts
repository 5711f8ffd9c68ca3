// @octokit/webhooks on node:http, into a Map. It validates nothing and keeps nothing on disk.
import { createServer } from 'node:http'
import { createNodeMiddleware, Webhooks } from '@octokit/webhooks'
import type { ToolCallEvent } from './common.ts'
import {
  answerLines,
  answerProgress,
  callKey,
  countDone,
  HOST,
  KEPT_PATH,
  PORT,
  PROGRESS_PATH,
  SECRET,
} from './common.ts'

const calls = new Map<string, Record<string, ToolCallEvent>>()

function remember(event: ToolCallEvent): void {
  const call = calls.getOrInsertComputed(callKey(event), () => ({}))
  if (call[event.eventType]) return
  call[event.eventType] = event
  countDone()
}

function* keptCalls(): Iterable<string> {
  for (const call of calls.values()) yield JSON.stringify(Object.values(call))
}

const webhooks = new Webhooks({ secret: SECRET })
webhooks.onAny(({ payload }) => remember(payload as ToolCallEvent))
const middleware = createNodeMiddleware(webhooks, { path: '/webhooks' })

createServer((request, response) => {
  if (request.url === PROGRESS_PATH) answerProgress(response)
  else if (request.url === KEPT_PATH) answerLines(response, keptCalls())
  else middleware(request, response)
}).listen(PORT, HOST)
