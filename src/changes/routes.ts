import { CloneType } from '@sinclair/typebox'
import { errors, READ_ERRORS } from '../server/responses.ts'
import type { Routes } from '../server/route-schema.ts'
import { routeSchema } from '../server/route-schema.ts'
import { StreamedChange, StreamQuery } from './schemas.ts'
import type { Streams } from './streams.ts'

const schema = routeSchema({
  operationId: 'streamChanges',
  tags: ['Calls'],
  summary: 'Follow changes, as server-sent events',
  description: 'Resumes from Last-Event-ID without a gap, and sends `event: reset` where it cannot.',
  querystring: StreamQuery,
  response: {
    200: {
      description: 'The `data` of each event',
      content: { 'text/event-stream': { schema: CloneType(StreamedChange) } },
    },
    ...errors(...READ_ERRORS, 'shutting_down'),
  },
})

export const streamRoutes: Routes<{ streams: Streams }> = async (server, { streams }) => {
  const options = { schema, config: { room: 'waiting' }, exposeHeadRoute: false } as const
  server.get('/v1/stream', options, async ({ query, headers, outbox }, reply) => {
    await streams.open(() => reply.hijack().raw, outbox, query, headers['last-event-id']?.toString())
  })
}
