import type { Static } from '@sinclair/typebox'
import { type TOptional, type TString, Type } from '@sinclair/typebox'
import type { FastifyRequest } from 'fastify'
import type { ActingParts } from '../calls/act-on-call.ts'
import { actOnCall } from '../calls/act-on-call.ts'
import { CallParams } from '../calls/routes.ts'
import { CallView } from '../calls/schemas.ts'
import { SubmitResultsRequest } from '../platform/schemas.ts'
import { SUBMIT_PATH, SUBMIT_SYNC_PATH } from '../platform/wire.ts'
import { errors, WRITE_ERRORS } from '../server/responses.ts'
import type { Routes } from '../server/route-schema.ts'
import { Bytes, routeSchema } from '../server/route-schema.ts'
import { headerOf } from '../support/outgoing/answer.ts'
import { plainAnswer, syncAnswer } from './answer.ts'
import type { ResultRequest, Results } from './results.ts'
import { ResultsAnswer } from './schemas.ts'
import { OUTCOME_HEADER } from './tool-answer.ts'

const optionalHeader = (description: string): TOptional<TString> => Type.Optional(Type.String({ description }))
const ResultHeaders = Type.Object({
  'x-on-behalf-of': optionalHeader(
    "The conversation's user. By default the call's, or the last one seen for its conversation",
  ),
  'idempotency-key': optionalHeader(
    "A repeat with this key gives the state of the first request's results, and sends nothing",
  ),
})
const EMPTY_RESULT_RULE =
  'A non-empty `resultJson` records COMPLETED, and an empty or absent one FAILED, so a success must not be `{}`. The platform does not read `error`.'

const common = { tags: ['Results'], headers: ResultHeaders, body: Bytes(SubmitResultsRequest) }
const refusals = errors(
  ...WRITE_ERRORS,
  'tool_name_mismatch',
  'upstream_rejected',
  'call_finished',
  'already_submitted',
  'idempotency_conflict',
  'upstream_not_configured',
  'upstream_unavailable',
)

const plainSchema = routeSchema({
  operationId: 'submitResults',
  ...common,
  summary: 'Forward client-tool results to the platform',
  description: `With 200 the platform has them. With 202 they are stored, and go on in the background. ${EMPTY_RESULT_RULE}`,
  response: { 200: ResultsAnswer, 202: ResultsAnswer, ...refusals },
})
const syncSchema = routeSchema({
  operationId: 'submitResultsSync',
  ...common,
  summary: "Forward results, and wait for the platform's next segment",
  description: `When the results stay queued it answers 502 or 504, and they go on in the background. ${EMPTY_RESULT_RULE}`,
  response: { 200: Type.Unknown({ description: "The platform's own answer, untouched" }), ...refusals },
})
const byKeySchema = routeSchema({
  tags: ['Results'],
  operationId: 'submitResultOfCall',
  summary: 'Give the result of exactly this call',
  description:
    "The body is what a tool handler would answer. A handler's callback token opens this path, for its own call.",
  params: CallParams,
  headers: Type.Object({
    ...ResultHeaders.properties,
    [OUTCOME_HEADER]: optionalHeader(
      '`failed` marks a failure, which the model reads. Without a body, it sends an empty result',
    ),
  }),
  body: Bytes(
    Type.Unknown({ description: 'A non-empty object is sent as it is, and anything else as `{"result": …}`' }),
  ),
  response: { 200: ResultsAnswer, 202: ResultsAnswer, ...refusals, ...errors('not_found') },
})
const retrySchema = routeSchema({
  operationId: 'retryResult',
  tags: ['Results'],
  summary: 'Queue a failed or rejected result again',
  params: CallParams,
  response: { 202: CallView, ...errors(...WRITE_ERRORS, 'not_found', 'not_retryable', 'upstream_not_configured') },
})

function requestOf(request: FastifyRequest<{ Body: Buffer; Headers: Static<typeof ResultHeaders> }>): ResultRequest {
  const { body, headers } = request
  return {
    bytes: body,
    onBehalfOf: headers['x-on-behalf-of'] || null,
    idempotencyKey: headers['idempotency-key'],
    hold: (bytes) => request.hold(bytes),
  }
}

export const resultRoutes: Routes<ActingParts & { results: Results }> = async (server, parts) => {
  const { results } = parts

  server.post(SUBMIT_PATH, { schema: plainSchema, config: { permission: 'submit' } }, async (request, reply) => {
    const { status, body } = plainAnswer(await results.submit(requestOf(request), 'plain'))
    return reply.code(status).send(body)
  })

  server.post(SUBMIT_SYNC_PATH, { schema: syncSchema, config: { permission: 'submit' } }, async (request, reply) => {
    const answer = syncAnswer(await results.submit(requestOf(request), 'sync'))
    return reply
      .code(answer.status as 200)
      .header('content-type', headerOf(answer, 'content-type') ?? 'application/json')
      .send(answer.body)
  })

  server.post(
    '/v1/calls/:key/result',
    { schema: byKeySchema, config: { permission: 'answer' } },
    async (request, reply) => {
      const { status, body } = plainAnswer(
        await results.submitFor(request.params.key, requestOf(request), request.headers[OUTCOME_HEADER]),
      )
      return reply.code(status).send(body)
    },
  )

  server.post('/v1/calls/:key/retry', { schema: retrySchema, config: { permission: 'operate' } }, (request, reply) =>
    actOnCall(parts, request, reply.code(202), 'retry', (key) => results.retry(key)),
  )
}
