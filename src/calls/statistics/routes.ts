import { errors, READ_ERRORS } from '../../server/responses.ts'
import type { Routes } from '../../server/route-schema.ts'
import { routeSchema } from '../../server/route-schema.ts'
import type { Database } from '../../store/database.ts'
import { readStats } from './read.ts'
import { Stats } from './schemas.ts'

interface Parts {
  readonly database: Database
  readonly quarantine: { count(): Promise<number> }
}

const schema = routeSchema({
  operationId: 'getStats',
  tags: ['Operations'],
  summary: 'Get totals over the retained calls of the whole deployment',
  response: { 200: Stats, ...errors(...READ_ERRORS) },
})

export const statisticsRoutes: Routes<Parts> = async (server, { database, quarantine }) => {
  server.get('/v1/stats', { schema }, async ({ outbox }) => {
    const [stats, quarantined] = await outbox.inTurn(() => Promise.all([readStats(database), quarantine.count()]))
    return { ...stats, quarantined }
  })
}
