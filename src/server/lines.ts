import { Readable } from 'node:stream'
import type { FastifyReply } from 'fastify'

export const JSON_LINES_TYPE = 'application/x-ndjson'

/** Sends at the reader's pace. If `chunks` throws, the connection breaks, so that a part cannot pass for the whole. */
export function sendLines(reply: FastifyReply, chunks: AsyncIterable<Buffer>): FastifyReply {
  return reply.type(JSON_LINES_TYPE).send(Readable.from(chunks, { objectMode: false }))
}
