// Fastify queues each result; a BullMQ worker posts it to the platform.
import { HOST, PORT, SUBMIT_PATH } from './common.ts'
import { workedQueue } from './queue.ts'
import { rawFastify } from './raw-fastify.ts'
import { submit } from './upstream.ts'

const authorization = `Bearer ${process.env.API_TOKEN}`
const queue = await workedQueue('results', ({ data }) => submit(data))

const app = rawFastify()
app.post<{ Body: Buffer }>(SUBMIT_PATH, async (request, reply) => {
  if (request.headers.authorization !== authorization) return reply.code(401).send()
  await queue.add('result', request.body.toString())
  return reply.code(202).send()
})

await app.listen({ host: HOST, port: PORT })
