import Fastify, { type FastifyInstance } from 'fastify'
import { answerLines, answerProgress, KEPT_PATH, type Lines, PROGRESS_PATH } from './common.ts'

/** Fastify without request logs, which hands each body to its route as bytes. */
export function rawFastify(kept: () => Lines = () => []): FastifyInstance {
  const app = Fastify({ logger: false })
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, done) => done(null, body))
  app.get(PROGRESS_PATH, (_request, reply) => answerProgress(reply.hijack().raw))
  app.get(KEPT_PATH, (_request, reply) => answerLines(reply.hijack().raw, kept()))
  return app
}
