import { Readable } from 'node:stream'
import type { FastifyReply } from 'fastify'

export const JSON_LINES_TYPE = 'application/x-ndjson'

/** Sends at the reader's pace. If `chunks` throws, the connection breaks, so that a part cannot pass for the whole. */
export function sendLines(reply: FastifyReply, chunks: AsyncIterable<Buffer>): FastifyReply {
  async function* chunked(): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      // nginx asks in HTTP/1.0 by default. Node would then end the body by closing, which looks like breaking off.
      // Until the first chunk an error may take its place, with a length instead.
      if (!reply.raw.headersSent) reply.raw.setHeader('transfer-encoding', 'chunked')
      yield chunk
    }
  }
  return reply.type(JSON_LINES_TYPE).send(Readable.from(chunked(), { objectMode: false }))
}
