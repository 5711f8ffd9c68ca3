import { Type } from '@sinclair/typebox'
import type { ActingParts } from '../calls/act-on-call.ts'
import { actOnCall } from '../calls/act-on-call.ts'
import { CallParams } from '../calls/routes.ts'
import { CallView } from '../calls/schemas.ts'
import { realArgumentsOf } from '../lifecycle/call.ts'
import { errors, WRITE_ERRORS } from '../server/responses.ts'
import type { Routes } from '../server/route-schema.ts'
import { routeSchema } from '../server/route-schema.ts'
import { ApiError } from '../support/errors.ts'
import { JsonObject, Nullable } from '../support/schema/building-blocks.ts'
import type { Executions } from './executions.ts'

const MAX_REASON_LENGTH = 1000

const decisionSchema = routeSchema({
  tags: ['Approvals'],
  operationId: 'decideCall',
  summary: 'Approve or deny a held call',
  description:
    'The first decision stands. An approved tool runs once, with the arguments that were held. The model is told of a denial, with its reason.',
  params: CallParams,
  body: Type.Object(
    {
      approve: Type.Boolean(),
      reason: Type.Optional(
        Nullable(Type.String({ maxLength: MAX_REASON_LENGTH }), {
          expected: `text of up to ${MAX_REASON_LENGTH} characters`,
        }),
      ),
    },
    { additionalProperties: false },
  ),
  response: { 200: CallView, ...errors(...WRITE_ERRORS, 'not_found', 'not_decidable') },
})

const revealSchema = routeSchema({
  operationId: 'revealArguments',
  tags: ['Approvals'],
  summary: "Give a held call's real arguments, which REDACT masks elsewhere",
  params: CallParams,
  response: {
    200: Type.Object({ argumentsJson: JsonObject }),
    ...errors(...WRITE_ERRORS, 'not_found', 'not_decidable'),
  },
})

export const approvalRoutes: Routes<ActingParts & { executions: Executions }> = async (server, parts) => {
  server.post(
    '/v1/calls/:key/decision',
    { schema: decisionSchema, config: { permission: 'operate' } },
    (request, reply) => {
      const { approve, reason } = request.body
      const decision = { approved: approve, by: request.caller.name, reason: reason?.trim() || null }
      return actOnCall(parts, request, reply, approve ? 'approve' : 'deny', (key) =>
        parts.executions.decide(key, decision),
      )
    },
  )

  server.post('/v1/calls/:key/reveal', { schema: revealSchema, config: { permission: 'operate' } }, (request, reply) =>
    request.outbox.sendJson(reply.header('cache-control', 'no-store'), async () => {
      const call = await parts.calls.require(request.params.key)
      if (call.execution?.state !== 'held')
        throw new ApiError('not_decidable', 'only a call that is held for a decision is revealed')
      parts.audit(request, 'reveal', { key: call.key })
      return [`{"argumentsJson":${realArgumentsOf(call)}}`]
    }),
  )
}
