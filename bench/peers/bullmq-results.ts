// Fastify queues each result; a BullMQ worker posts it to the platform over kept-alive connections.
import { Pool } from 'undici'
import { HOST, PORT } from './common.ts'
import { workedQueue } from './queue.ts'
import { rawFastify } from './raw-fastify.ts'

const path = '/api/v1/llm/submit-client-tool-results'
const headers = { 'content-type': 'application/json', 'x-api-key': String(process.env.UPSTREAM_API_KEY) }
const authorization = `Bearer ${process.env.API_TOKEN}`
const platform = new Pool(String(process.env.UPSTREAM_URL))

const queue = await workedQueue<string>('results', async (body) => {
  const answer = await platform.request({ method: 'POST', path, headers, body })
  await answer.body.dump()
  if (answer.statusCode !== 200) throw new Error(`The platform answered ${answer.statusCode}`)
})

const app = rawFastify()
app.post<{ Body: Buffer }>(path, async (request, reply) => {
  if (request.headers.authorization !== authorization) return reply.code(401).send()
  await queue.add('result', request.body.toString())
  return reply.code(202).send()
})

await app.listen({ host: HOST, port: PORT })
