import { Type } from '@sinclair/typebox'
import type { FastifyReply, FastifyRequest } from 'fastify'
import type { Audit } from '../server/access.ts'
import { DEFAULT_PAGE_SIZE, PageQuery } from '../server/paging.ts'
import { untilClosed } from '../server/replies.ts'
import { errors, READ_ERRORS, WRITE_ERRORS } from '../server/responses.ts'
import type { Routes } from '../server/route-schema.ts'
import { routeSchema } from '../server/route-schema.ts'
import { ApiError } from '../support/errors.ts'
import { MINUTE, parseDuration } from '../support/units.ts'
import { actOnCall } from './act-on-call.ts'
import type { Calls } from './calls.ts'
import type { Deadlines } from './deadlines.ts'
import { CallFilters, Selection } from './filters.ts'
import type { Finder } from './finder.ts'
import { CallPage, CallView } from './schemas.ts'
import type { CallViews } from './view.ts'

interface Parts {
  readonly calls: Calls
  readonly finder: Finder
  readonly views: CallViews
  readonly deadlines: Deadlines
  readonly audit: Audit
  /** `waitFor` resolves when the call ends, or `signal` aborts. */
  readonly endings: { waitFor(key: string, signal: AbortSignal): Promise<unknown> }
}

const LONGEST_WAIT_MS = 5 * MINUTE

const tags = ['Calls']
export const CallParams = Type.Object({ key: Type.String() })
const strict = { additionalProperties: false }
const CallsQuery = Type.Object({ ...CallFilters.properties, ...PageQuery.properties }, strict)
const CallQuery = Type.Object(
  { wait: Type.Optional(Type.String({ description: 'How long to wait for the call to end, such as 30s; up to 5m' })) },
  strict,
)
const pageResponse = { 200: CallPage, ...errors(...READ_ERRORS) }

const listSchema = routeSchema({
  operationId: 'listCalls',
  tags,
  summary: 'List calls, newest first',
  querystring: CallsQuery,
  response: pageResponse,
})
const approvalsSchema = routeSchema({
  operationId: 'listApprovals',
  tags,
  summary: 'List calls that await approval, soonest deadline first',
  querystring: Type.Object({ overdue: CallFilters.properties.overdue, ...PageQuery.properties }, strict),
  response: pageResponse,
})
const showSchema = routeSchema({
  operationId: 'getCall',
  tags,
  summary: 'Get a call, with its deliveries',
  params: CallParams,
  querystring: CallQuery,
  response: { 200: CallView, ...errors(...READ_ERRORS, 'not_found') },
})
const dismissSchema = routeSchema({
  tags,
  operationId: 'dismissCall',
  summary: 'Dismiss an overdue call whose end will never come',
  description: 'It is no longer overdue, nor an approval. Its status stays, and a late end still ends it.',
  params: CallParams,
  response: { 200: CallView, ...errors(...WRITE_ERRORS, 'not_found', 'not_dismissable') },
})

const roomOfShow = ({ query }: FastifyRequest): 'waiting' | 'reads' =>
  'wait' in (query as object) ? 'waiting' : 'reads'

function waitingTime(text: string | undefined): number {
  const wait = text === undefined ? 0 : parseDuration(text)
  if (wait !== undefined && wait <= LONGEST_WAIT_MS) return wait
  throw new ApiError('invalid_request', 'wait must be a duration of up to 5m, such as 30s')
}

export const callRoutes: Routes<Parts> = async (server, { calls, finder, views, deadlines, audit, endings }) => {
  const awaitEnd = async (key: string, wait: number, reply: FastifyReply): Promise<void> => {
    const patience = new AbortController()
    using _timer = setTimeout(() => patience.abort(), wait)
    reply.raw.on('close', () => patience.abort())
    await endings.waitFor(key, patience.signal)
  }

  server.get('/v1/calls', { schema: listSchema }, ({ query, outbox }, reply) => {
    const { limit = DEFAULT_PAGE_SIZE, cursor, ...filters } = query
    return outbox.sendJson(reply, async () =>
      views.page(await finder.calls(new Selection(filters), limit, cursor, untilClosed(reply))),
    )
  })

  server.get('/v1/approvals', { schema: approvalsSchema }, ({ query, outbox }, reply) =>
    outbox.sendJson(reply, async () =>
      views.page(await finder.approvals(query.overdue, query.limit ?? DEFAULT_PAGE_SIZE, query.cursor)),
    ),
  )

  server.get(
    '/v1/calls/:key',
    { schema: showSchema, config: { room: roomOfShow } },
    async ({ params, query, outbox }, reply) => {
      const wait = waitingTime(query.wait)
      if (wait > 0) await awaitEnd(params.key, wait, reply)
      return outbox.sendJson(reply, async () => views.withEvents(await calls.require(params.key)))
    },
  )

  server.post(
    '/v1/calls/:key/dismiss',
    { schema: dismissSchema, config: { permission: 'operate' } },
    (request, reply) => actOnCall({ calls, views, audit }, request, reply, 'dismiss', (key) => deadlines.dismiss(key)),
  )
}
