import type { Settings } from '../../config/settings.ts'
import { DEFAULT_PAGE_SIZE, PageQuery } from '../../server/paging.ts'
import { errors, READ_ERRORS } from '../../server/responses.ts'
import type { Routes } from '../../server/route-schema.ts'
import { routeSchema } from '../../server/route-schema.ts'
import type { Database } from '../../store/database.ts'
import { readPage } from '../../store/paging.ts'
import { CALL } from '../kind.ts'
import { CallPage } from '../schemas.ts'
import type { CallViews } from '../view.ts'
import { FAILED_AT } from './failures.ts'
import { readStats } from './read.ts'
import { Stats } from './schemas.ts'

interface Parts {
  readonly database: Database
  readonly views: CallViews
  readonly settings: Pick<Settings, 'APPROVAL_URL'>
  readonly quarantine: { count(): Promise<number> }
}

const statsSchema = routeSchema({
  operationId: 'getStats',
  tags: ['Operations'],
  summary: 'Get totals over the retained calls of the whole deployment',
  response: { 200: Stats, ...errors(...READ_ERRORS) },
})
const failuresSchema = routeSchema({
  operationId: 'listFailures',
  tags: ['Calls'],
  summary: 'List calls that failed, the latest failure first',
  description: 'They ended as FAILED or TIMED_OUT, or their execution is `failed`.',
  querystring: PageQuery,
  response: { 200: CallPage, ...errors(...READ_ERRORS) },
})

export const statisticsRoutes: Routes<Parts> = async (server, { database, views, settings, quarantine }) => {
  server.get('/v1/stats', { schema: statsSchema }, async ({ outbox }) => {
    const [stats, quarantined] = await outbox.inTurn(() => Promise.all([readStats(database), quarantine.count()]))
    return { ...stats, quarantined, hasApprovalUrl: Boolean(settings.APPROVAL_URL) }
  })

  server.get('/v1/failures', { schema: failuresSchema }, ({ query, outbox }, reply) =>
    outbox.sendJson(reply, async () => {
      const { limit = DEFAULT_PAGE_SIZE, cursor: after } = query
      const { found, next } = await readPage(database, CALL, { indexes: [FAILED_AT], descending: true, after, limit })
      return views.page({ calls: found.map(({ value }) => value), nextCursor: next })
    }),
  )
}
