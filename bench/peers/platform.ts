// The platform and a tool's handler, at the least that they can cost. It keeps each result and each run.
import { countDone, HOST, PORT, SUBMIT_PATH } from './common.ts'
import { rawFastify } from './raw-fastify.ts'

export interface Submitted {
  conversationKey: string
  runId: string
  results: { toolCallId: string; toolName: string; resultJson?: object }[]
}

export type Heard = Submitted | { ran: string }

const heard: string[] = []
const app = rawFastify(() => heard)

app.post<{ Body: Buffer }>(SUBMIT_PATH, ({ body }, reply) => {
  const text = body.toString()
  heard.push(text)
  countDone((JSON.parse(text) as Submitted).results.length)
  reply.type('application/json').send('{}')
})

app.post('/api/v1/llm/:operation', (_request, reply) => {
  reply.type('application/json').send('{"runId":"run_1"}')
})

// A tool's result is its arguments, so one that reaches another call shows.
app.post<{ Body: Buffer }>('/tool', ({ body }, reply) => {
  const { toolCallId, argumentsJson } = JSON.parse(body.toString()).call
  heard.push(`{"ran":"${toolCallId}"}`)
  reply.type('application/json').send(JSON.stringify(argumentsJson))
})

await app.listen({ host: HOST, port: PORT })
