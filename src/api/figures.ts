import { Type } from '@sinclair/typebox'
import { readStats } from '../calls/statistics.js'
import type { Server } from '../http/server.js'
import { Stats } from '../schemas/stats.js'
import { type Measured, readGauges } from '../telemetry/gauges.js'
import type { Metrics } from '../telemetry/metrics.js'
import { errors, READ_ERRORS } from './describe.js'

const tags = ['Operations']
const statsSchema = {
  tags,
  summary: 'Get totals over the retained calls of the whole deployment',
  response: { 200: Stats, ...errors(...READ_ERRORS) },
}
const metricsSchema = {
  tags,
  summary: 'Get metrics for Prometheus',
  response: {
    200: { description: 'Prometheus text', content: { 'text/plain': { schema: Type.String() } } },
    ...errors('unauthorized', 'overloaded'),
  },
}

export function figureRoutes(server: Server, parts: Measured & { readonly metrics: Metrics }): void {
  server.get('/v1/stats', { schema: statsSchema }, async () => {
    const [stats, quarantined] = await Promise.all([readStats(parts.database), parts.quarantine.count()])
    return { ...stats, quarantined }
  })

  server.get('/metrics', { schema: metricsSchema, config: { permission: 'metrics' } }, async (_request, reply) => {
    const { registry } = parts.metrics
    const gauges = await readGauges(parts)
    return reply.type(registry.contentType).send(`${await registry.metrics()}\n${await gauges.metrics()}`)
  })
}
