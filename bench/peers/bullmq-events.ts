// Fastify verifies each event and queues it; a BullMQ worker files it under its call in Redis.
import { createHmac, createSecretKey, timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import { callKey, countDone, HOST, PORT, SECRET, type ToolCallEvent } from './common.ts'
import { connect, workedQueue } from './queue.ts'
import { rawFastify } from './raw-fastify.ts'

const TOLERANCE_SECONDS = 300
const key = createSecretKey(SECRET.replace('whsec_', ''), 'base64')

function isAuthentic(headers: IncomingHttpHeaders, body: Buffer): boolean {
  const timestamp = headers['webhook-timestamp']
  const expected = createHmac('sha256', key).update(`${headers['webhook-id']}.${timestamp}.`).update(body).digest()
  const given = Buffer.from(String(headers['webhook-signature']).slice('v1,'.length), 'base64')
  const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= TOLERANCE_SECONDS
  return isFresh && given.length === expected.length && timingSafeEqual(given, expected)
}

const redis = connect()
const queue = await workedQueue<ToolCallEvent>('events', async (event) => {
  if (await redis.hsetnx(`call:${callKey(event)}`, event.eventType, JSON.stringify(event))) countDone()
})

const app = rawFastify()
app.post<{ Body: Buffer }>('/webhooks', async ({ headers, body }, reply) => {
  if (!isAuthentic(headers, body)) return reply.code(401).send()
  await queue.add('event', JSON.parse(body.toString()), { jobId: String(headers['webhook-id']) })
  return reply.code(204).send()
})

await app.listen({ host: HOST, port: PORT })
