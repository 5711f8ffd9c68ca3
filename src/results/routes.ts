import { Type } from '@sinclair/typebox'
import type { FastifyRequest } from 'fastify'
import type { Calls } from '../calls/calls.ts'
import { CallParams } from '../calls/routes.ts'
import { CallView } from '../calls/schemas.ts'
import type { CallViews } from '../calls/view.ts'
import { SubmitResultsRequest } from '../platform/schemas.ts'
import { SUBMIT_PATH, SUBMIT_SYNC_PATH } from '../platform/wire.ts'
import { errors, WRITE_ERRORS } from '../server/responses.ts'
import type { Routes } from '../server/route-schema.ts'
import { Bytes, routeSchema } from '../server/route-schema.ts'
import { plainAnswer, syncAnswer } from './answer.ts'
import type { Results } from './results.ts'
import { ResultsAnswer } from './schemas.ts'

const common = { tags: ['Results'], body: Bytes(SubmitResultsRequest) }
const refusals = errors(
  ...WRITE_ERRORS,
  'tool_name_mismatch',
  'upstream_rejected',
  'call_finished',
  'already_submitted',
  'body_too_large',
  'upstream_not_configured',
  'upstream_unavailable',
)

const plainSchema = routeSchema({
  operationId: 'submitResults',
  ...common,
  summary: 'Forward client-tool results to the platform',
  description: 'With 200 the platform has them. With 202 they are stored, and go on in the background.',
  response: { 200: ResultsAnswer, 202: ResultsAnswer, ...refusals },
})
const syncSchema = routeSchema({
  operationId: 'submitResultsSync',
  ...common,
  summary: "Forward results, and wait for the platform's next segment",
  description: 'When the results stay queued it answers 502 or 504, and they go on in the background.',
  response: { 200: Type.Unknown({ description: "The platform's own answer, untouched" }), ...refusals },
})
const retrySchema = routeSchema({
  operationId: 'retryResult',
  tags: ['Results'],
  summary: 'Queue a failed or rejected result again',
  params: CallParams,
  response: { 202: CallView, ...errors(...WRITE_ERRORS, 'not_found', 'not_retryable', 'upstream_not_configured') },
})

interface Parts {
  readonly results: Results
  readonly calls: Calls
  readonly views: CallViews
}

const userOf = ({ headers }: FastifyRequest): string | null => headers['x-on-behalf-of']?.toString() || null

export const resultRoutes: Routes<Parts> = async (server, { results, calls, views }) => {
  const submit = (
    request: FastifyRequest<{ Body: Buffer }>,
    route: 'submit' | 'submitAndWait',
  ): ReturnType<Results['submit']> =>
    results.submit(request.body, userOf(request), route, (bytes) => request.hold(bytes))

  server.post('/v1/calls/:key/retry', { schema: retrySchema }, ({ params: { key }, outbox }, reply) => {
    let isQueued = false
    return outbox.sendJson(reply.code(202), async () => {
      const found = await calls.require(key)
      const call = isQueued ? found : await results.retry(key)
      isQueued = true
      return views.withEvents(call)
    })
  })

  server.post(SUBMIT_PATH, { schema: plainSchema }, async (request, reply) => {
    const { status, body } = plainAnswer(...(await submit(request, 'submit')))
    return reply.code(status).send(body)
  })

  server.post(SUBMIT_SYNC_PATH, { schema: syncSchema }, async (request, reply) => {
    const answer = syncAnswer(...(await submit(request, 'submitAndWait')))
    return reply
      .code(answer.status as 200)
      .header('content-type', answer.contentType ?? 'application/json')
      .send(answer.body)
  })
}
