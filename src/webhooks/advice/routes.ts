import { Type } from '@sinclair/typebox'
import type { Redaction } from '../../calls/redaction.ts'
import { errors, READ_ERRORS } from '../../server/responses.ts'
import type { Routes } from '../../server/route-schema.ts'
import { routeSchema } from '../../server/route-schema.ts'
import { ApiError } from '../../support/errors.ts'
import type { Adviser } from './adviser.ts'
import { Advice, AdviceList } from './schemas.ts'

const tags = ['Quarantine']
const listSchema = routeSchema({
  operationId: 'listAdvice',
  tags,
  summary: 'Suggest settings for what the present ones misread',
  description: 'It looks at the newest 20 quarantined deliveries, and the newest 20 calls without a conversation.',
  response: { 200: AdviceList, ...errors(...READ_ERRORS) },
})
const showSchema = routeSchema({
  operationId: 'getAdvice',
  tags,
  summary: 'Suggest settings for one quarantined delivery',
  params: Type.Object({ id: Type.String() }),
  response: { 200: Advice, ...errors(...READ_ERRORS, 'not_found') },
})

export const adviceRoutes: Routes<{ adviser: Adviser; redaction: Redaction }> = async (
  server,
  { adviser, redaction },
) => {
  server.addHook('preHandler', async ({ caller }) => {
    if (redaction.hidesQuarantineFrom(caller))
      throw new ApiError('forbidden', 'advice quotes deliveries, which under REDACT only API_TOKEN may see')
  })

  server.get('/v1/advice', { schema: listSchema }, ({ outbox }) => outbox.inTurn(() => adviser.onNewest()))

  server.get('/v1/quarantine/:id/advice', { schema: showSchema }, async ({ params, outbox }) => {
    const advice = await outbox.inTurn(() => adviser.onDelivery(params.id))
    if (!advice) throw new ApiError('not_found', 'no quarantined delivery has this id')
    return advice
  })
}
