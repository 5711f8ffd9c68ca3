// Express and the reference verifier of Standard Webhooks, into a Map.
import express from 'express'
import { Webhook } from 'standardwebhooks'
import { remember } from './call-map.ts'
import { answerProgress, HOST, PORT, PROGRESS_PATH, SECRET, type ToolCallEvent } from './common.ts'

const webhook = new Webhook(SECRET)
const app = express().disable('etag').disable('x-powered-by')

app.post('/webhooks', express.raw({ type: 'application/json' }), (request, response) => {
  try {
    remember(webhook.verify(request.body, request.headers as Record<string, string>) as ToolCallEvent)
    response.status(204).end()
  } catch {
    response.status(400).end()
  }
})
app.get(PROGRESS_PATH, (_request, response) => answerProgress(response))

app.listen(PORT, HOST)
