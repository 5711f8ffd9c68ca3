import { Type } from '@sinclair/typebox'
import type { Redaction } from '../../calls/redaction.ts'
import { isoTime } from '../../platform/timestamp.ts'
import type { Audit } from '../../server/access.ts'
import { DEFAULT_PAGE_SIZE, PageQuery } from '../../server/paging.ts'
import { errors, READ_ERRORS, WRITE_ERRORS } from '../../server/responses.ts'
import type { Routes } from '../../server/route-schema.ts'
import { routeSchema } from '../../server/route-schema.ts'
import type { Page } from '../../store/paging.ts'
import { Budget } from '../../support/budget.ts'
import { ApiError } from '../../support/errors.ts'
import { listWithBodies } from '../../support/json/parts.ts'
import { MASK } from '../../support/masking/mask.ts'
import type { Replay } from '../replay/replay.ts'
import type { Quarantine } from './quarantine.ts'
import type { Quarantined } from './records.ts'
import { type QuarantinedDelivery, QuarantinePage, ReplayReport } from './schemas.ts'

interface Parts {
  readonly quarantine: Quarantine
  readonly replay: Replay
  readonly audit: Audit
  readonly redaction: Redaction
}

const tags = ['Quarantine']
const listSchema = routeSchema({
  operationId: 'listQuarantine',
  tags,
  summary: 'List deliveries that could not be read, newest first',
  querystring: PageQuery,
  response: { 200: QuarantinePage, ...errors(...READ_ERRORS) },
})
const replaySchema = routeSchema({
  operationId: 'replayQuarantine',
  tags,
  summary: "Read them all again under today's settings",
  description:
    'It also corrects the calls whose deliveries now read differently. It discards nothing, and causes no reactions.',
  response: { 200: ReplayReport, ...errors(...WRITE_ERRORS) },
})
const discardSchema = routeSchema({
  operationId: 'discardDelivery',
  tags,
  summary: 'Discard a delivery',
  params: Type.Object({ id: Type.String() }),
  response: { 204: Type.Null({ description: 'Discarded' }), ...errors(...WRITE_ERRORS, 'not_found') },
})

/** A reason why a body is not JSON quotes it. */
function hidden(delivery: QuarantinedDelivery): QuarantinedDelivery {
  const { reason, batch } = delivery
  return {
    ...delivery,
    reason: reason.replace(/(?<=is not JSON):.*/s, ''),
    batch: batch && { ...batch, wrapper: MASK },
    body: MASK,
  }
}

function* pageText({ found, next }: Page<Quarantined>, isHidden: boolean): Iterable<string> {
  yield '{"deliveries":'
  yield* listWithBodies(
    found
      .map(
        ({ value: { id, receivedAt, reason, callKey, headers, batch, bytes } }): QuarantinedDelivery => ({
          id,
          receivedAt: isoTime(receivedAt),
          reason,
          callKey,
          headers,
          batch,
          body: bytes.toString(),
        }),
      )
      .map((delivery) => (isHidden ? hidden(delivery) : delivery)),
  )
  yield `,"nextCursor":${JSON.stringify(next)}}`
}

export const quarantineRoutes: Routes<Parts> = async (server, { quarantine, replay, audit, redaction }) => {
  // A replay holds pages of deliveries, and a second one at once would only repeat its work.
  const oneAtATime = new Budget(1)

  server.get('/v1/quarantine', { schema: listSchema }, ({ query, outbox, caller }, reply) =>
    outbox.sendJson(reply, async () =>
      pageText(
        await quarantine.newestFirst(query.limit ?? DEFAULT_PAGE_SIZE, query.cursor),
        redaction.hidesQuarantineFrom(caller),
      ),
    ),
  )

  server.post('/v1/quarantine/replay', { schema: replaySchema, config: { permission: 'operate' } }, async (request) => {
    using _turn = await oneAtATime.acquire(1)
    const report = await replay.run()
    audit(request, 'replay', { count: report.replayed })
    return report
  })

  server.delete('/v1/quarantine/:id', { schema: discardSchema }, async (request, reply) => {
    const { params, outbox } = request
    if (!(await outbox.inTurn(() => quarantine.discard(params.id))))
      throw new ApiError('not_found', 'no quarantined delivery has this id')
    audit(request, 'discard', { id: params.id, count: 1 })
    return reply.code(204).send(null)
  })
}
