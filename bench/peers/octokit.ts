// @octokit/webhooks on node:http, into a Map. It validates nothing and keeps nothing on disk.
import { createServer } from 'node:http'
import { createNodeMiddleware, Webhooks } from '@octokit/webhooks'
import { remember } from './call-map.ts'
import { answerProgress, HOST, PORT, PROGRESS_PATH, SECRET, type ToolCallEvent } from './common.ts'

const webhooks = new Webhooks({ secret: SECRET })
webhooks.onAny(({ payload }) => remember(payload as ToolCallEvent))
const middleware = createNodeMiddleware(webhooks, { path: '/webhooks' })

createServer((request, response) => {
  if (request.url === PROGRESS_PATH) answerProgress(response)
  else middleware(request, response)
}).listen(PORT, HOST)
