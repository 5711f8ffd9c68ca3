import { Type } from '@sinclair/typebox'
import { errors } from '../server/responses.ts'
import type { Routes } from '../server/route-schema.ts'
import { routeSchema } from '../server/route-schema.ts'
import type { Measured } from './gauges.ts'
import { readGauges } from './gauges.ts'
import type { Metrics } from './metrics.ts'

const schema = routeSchema({
  operationId: 'getMetrics',
  tags: ['Operations'],
  summary: 'Get metrics for Prometheus',
  response: {
    200: { description: 'Prometheus text', content: { 'text/plain': { schema: Type.String() } } },
    ...errors('unauthorized', 'overloaded'),
  },
})

export const metricsRoutes: Routes<Measured & { metrics: Metrics }> = async (server, parts) => {
  server.get('/metrics', { schema, config: { permission: 'metrics', room: 'metrics' } }, async ({ outbox }, reply) => {
    const { registry } = parts.metrics
    const gauges = await outbox.inTurn(() => readGauges(parts))
    return reply.type(registry.contentType).send(`${await registry.metrics()}\n${await gauges.metrics()}`)
  })
}
