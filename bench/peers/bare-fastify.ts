// The limit: it reads the body and answers, and does nothing else. It is also the platform that costs the least.
import { countDone, HOST, PORT } from './common.ts'
import { rawFastify } from './raw-fastify.ts'

const app = rawFastify()

app.post('/webhooks', (_request, reply) => {
  countDone()
  reply.code(204).send()
})

app.post('/api/v1/llm/submit-client-tool-results', (_request, reply) => {
  countDone()
  reply.type('application/json').send('{}')
})

app.post('/api/v1/llm/:operation', (_request, reply) => {
  reply.type('application/json').send('{"runId":"run_1"}')
})

await app.listen({ host: HOST, port: PORT })
