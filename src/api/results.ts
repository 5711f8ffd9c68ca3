import { Type } from '@sinclair/typebox'
import type { FastifyRequest } from 'fastify'
import { bodyOf } from '../http/admission.js'
import type { Server } from '../http/server.js'
import { SubmitResultsRequest } from '../platform/schemas.js'
import { SUBMIT_PATH, SUBMIT_SYNC_PATH } from '../platform/wire.js'
import { plainAnswer, syncAnswer } from '../results/answer.js'
import type { Results } from '../results/results.js'
import { ResultsAnswer } from '../schemas/answers.js'
import { errors, WRITE_ERRORS } from './describe.js'

const common = { tags: ['Results'], body: SubmitResultsRequest }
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

const plainSchema = {
  ...common,
  summary: 'Forward client-tool results to the platform',
  description: 'With 200 the platform has them. With 202 they are stored, and go on in the background.',
  response: { 200: ResultsAnswer, 202: ResultsAnswer, ...refusals },
}
const syncSchema = {
  ...common,
  summary: "Forward results, and wait for the platform's next segment",
  description: 'When the results stay queued it answers 502 or 504, and they go on in the background.',
  response: { 200: Type.Unknown({ description: "The platform's own answer, untouched" }), ...refusals },
}

const userOf = ({ headers }: FastifyRequest): string | null => headers['x-on-behalf-of']?.toString() || null

export function resultRoutes(server: Server, { results }: { readonly results: Results }): void {
  server.post(SUBMIT_PATH, { schema: plainSchema }, async (request, reply) => {
    const { status, body } = plainAnswer(...(await results.submit(bodyOf(request), userOf(request), 'submit')))
    return reply.code(status).send(body)
  })

  server.post(SUBMIT_SYNC_PATH, { schema: syncSchema }, async (request, reply) => {
    const answer = syncAnswer(...(await results.submit(bodyOf(request), userOf(request), 'submitAndWait')))
    return reply
      .code(answer.status as 200)
      .header('content-type', answer.contentType ?? 'application/json')
      .send(answer.body)
  })
}
