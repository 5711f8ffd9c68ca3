// The limit: it reads the body and answers, and does nothing else.
import { countDone, HOST, PORT } from './common.ts'
import { rawFastify } from './raw-fastify.ts'

const app = rawFastify()

app.post('/webhooks', (_request, reply) => {
  countDone()
  reply.code(204).send()
})

await app.listen({ host: HOST, port: PORT })
