import { Type } from '@sinclair/typebox'
import type { FastifyReply } from 'fastify'
import type { Calls } from '../calls/calls.js'
import type { CallList, Listing } from '../calls/listing.js'
import type { CallViews } from '../calls/view.js'
import { MINUTE, parseDuration } from '../config/units.js'
import { sendJson } from '../http/replies.js'
import type { Server } from '../http/server.js'
import { type Call, endingOf } from '../lifecycle/call.js'
import type { Endings } from '../reactions/endings.js'
import { Refusal } from '../refusal.js'
import type { Results } from '../results/results.js'
import { CallPage, CallView } from '../schemas/call.js'
import { CallQuery, CallsQuery, DEFAULT_PAGE_SIZE, PageQuery } from '../schemas/queries.js'
import { errors, READ_ERRORS, WRITE_ERRORS } from './describe.js'

interface Parts {
  readonly calls: Calls
  readonly listing: Listing
  readonly views: CallViews
  readonly endings: Endings
  readonly results: Results
}

const LONGEST_WAIT_MS = 5 * MINUTE

const tags = ['Calls']
const params = Type.Object({ key: Type.String() })
const pageResponse = { 200: CallPage, ...errors(...READ_ERRORS) }

const listSchema = { tags, summary: 'List calls, newest first', querystring: CallsQuery, response: pageResponse }
const approvalsSchema = {
  tags,
  summary: 'List calls that await approval, soonest deadline first',
  querystring: PageQuery,
  response: pageResponse,
}
const showSchema = {
  tags,
  summary: 'Get a call, with its deliveries',
  params,
  querystring: CallQuery,
  response: { 200: CallView, ...errors(...READ_ERRORS, 'not_found') },
}
const retrySchema = {
  tags: ['Results'],
  summary: 'Queue a failed or rejected result again',
  params,
  response: { 202: CallView, ...errors(...WRITE_ERRORS, 'not_found', 'not_retryable', 'upstream_not_configured') },
}

function waitingTime(text: string | undefined): number {
  const wait = text === undefined ? 0 : parseDuration(text)
  if (wait !== undefined && wait <= LONGEST_WAIT_MS) return wait
  throw new Refusal('invalid_request', 'wait must be a duration of up to 5m, such as 30s')
}

export function callRoutes(server: Server, { calls, listing, views, endings, results }: Parts): void {
  const sendPage = (reply: FastifyReply, { calls, nextCursor }: CallList): FastifyReply =>
    sendJson(
      reply,
      `{"calls":[${calls.map((call) => views.summary(call))}],"nextCursor":${JSON.stringify(nextCursor)}}`,
    )

  const existing = async (key: string): Promise<Call> => {
    const call = await calls.find(key)
    if (!call) throw new Refusal('not_found', 'no call has this key; it may have passed RETENTION')
    return call
  }

  const afterWaiting = async (key: string, wait: number, reply: FastifyReply): Promise<Call> => {
    const patience = new AbortController()
    const timer = setTimeout(() => patience.abort(), wait)
    // The caller may have left while the call was being read.
    if (reply.raw.destroyed) patience.abort()
    else reply.raw.on('close', () => patience.abort())
    await endings.waitFor(key, patience.signal).finally(() => clearTimeout(timer))
    return existing(key)
  }

  server.get('/v1/calls', { schema: listSchema }, async ({ query }, reply) => {
    const { limit = DEFAULT_PAGE_SIZE, cursor, ...filters } = query
    return sendPage(reply, await listing.calls(filters, limit, cursor))
  })

  server.get('/v1/approvals', { schema: approvalsSchema }, async ({ query }, reply) =>
    sendPage(reply, await listing.approvals(query.limit ?? DEFAULT_PAGE_SIZE, query.cursor)),
  )

  server.get('/v1/calls/:key', { schema: showSchema }, async ({ params, query }, reply) => {
    const wait = waitingTime(query.wait)
    const call = await existing(params.key)
    return sendJson(reply, views.withEvents(wait && !endingOf(call) ? await afterWaiting(call.key, wait, reply) : call))
  })

  server.post('/v1/calls/:key/retry', { schema: retrySchema }, async ({ params }, reply) => {
    const { key } = await existing(params.key)
    return sendJson(reply, views.withEvents(await results.retry(key)), 202)
  })
}
