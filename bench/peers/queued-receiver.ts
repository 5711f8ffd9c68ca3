import type { Job } from 'bullmq'
import { callKey, HOST, PORT, type ToolCallEvent } from './common.ts'
import { connect, workedQueue } from './queue.ts'
import { rawFastify } from './raw-fastify.ts'
import { isAuthentic } from './signatures.ts'

export const redis = connect()

/** Files an event under its call, and tells whether it is new. */
export async function file(event: ToolCallEvent, text: string): Promise<boolean> {
  return (await redis.hsetnx(`call:${callKey(event)}`, event.eventType, text)) === 1
}

async function* keptCalls(): AsyncIterable<string> {
  // A scan may give a key twice.
  const keys = new Set<string>((await Array.fromAsync(redis.scanStream({ match: 'call:*', count: 5000 }))).flat())
  for (const events of await Promise.all(Array.from(keys, (key) => redis.hvals(key)))) yield `[${events}]`
}

/** Fastify verifies each event, and answers once its text is queued. */
export async function receiveIntoQueue(work: (job: Job<string>) => Promise<void>): Promise<void> {
  const queue = await workedQueue('events', work)
  const app = rawFastify(keptCalls)
  app.post<{ Body: Buffer }>('/webhooks', async ({ headers, body }, reply) => {
    if (!isAuthentic(headers, body)) return reply.code(401).send()
    await queue.add('event', body.toString())
    return reply.code(204).send()
  })
  await app.listen({ host: HOST, port: PORT })
}
