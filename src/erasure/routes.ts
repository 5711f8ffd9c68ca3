import { Type } from '@sinclair/typebox'
import type { Migrator } from '../migrations/migrator.ts'
import type { Audit } from '../server/access.ts'
import { untilClosed } from '../server/replies.ts'
import { errors, WRITE_ERRORS } from '../server/responses.ts'
import type { Routes } from '../server/route-schema.ts'
import { routeSchema } from '../server/route-schema.ts'
import { Budget } from '../support/budget.ts'
import type { Eraser } from './eraser.ts'
import { ErasureReport, ErasureRequest } from './schemas.ts'
import { targetOf } from './target.ts'

interface Parts {
  readonly eraser: Eraser
  readonly migrator: Migrator
  readonly audit: Audit
}

const schema = routeSchema({
  operationId: 'erase',
  tags: ['Personal data'],
  summary: "Erase a user's or a conversation's calls",
  description:
    'It answers once none of their text is left in the store. Backups and the platform are beyond its reach.',
  querystring: Type.Object(
    { dryRun: Type.Optional(Type.Boolean({ description: 'Only count what would go' })) },
    { additionalProperties: false },
  ),
  body: ErasureRequest,
  response: { 200: ErasureReport, ...errors(...WRITE_ERRORS) },
})

export const erasureRoutes: Routes<Parts> = async (server, { eraser, migrator, audit }) => {
  // An erasure holds pages of calls and of deliveries.
  const fewAtATime = new Budget(2)

  server.post('/v1/erasures', { schema }, async (request, reply) => {
    const target = targetOf(request.body)
    await migrator.untilDone(untilClosed(reply))
    using _turn = await fewAtATime.acquire(1)
    if (request.query.dryRun) return await eraser.count(target)
    const report = await eraser.erase(target)
    audit(request, 'erase', { of: target.field, count: report.calls, deliveries: report.deliveries })
    return report
  })
}
