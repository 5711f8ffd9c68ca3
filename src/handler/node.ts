import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Respond } from './core.ts'
import { bodyAlreadyRead, type Incoming } from './read-request.ts'

/** Where body parsers leave the bytes, when they keep them. */
type ParsedRequest = IncomingMessage & { rawBody?: unknown; body?: unknown }

function bodyOf(request: ParsedRequest): ReturnType<Incoming['body']> {
  if (!request.readableDidRead) return request.iterator({ destroyOnReturn: false })
  const kept = request.rawBody ?? request.body
  if (typeof kept === 'string') return [Buffer.from(kept)]
  if (kept instanceof Uint8Array) return [kept]
  throw bodyAlreadyRead(
    'In Express, put the handler before express.json(). ' +
      'In Fastify, give it a plugin of its own, whose only content type parser leaves the body unread.',
  )
}

export async function respondToNode(
  respond: Respond,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const hangUp = new AbortController()
  const abortIfUnanswered = (): void => void (response.writableEnded || hangUp.abort())
  if (response.closed) abortIfUnanswered()
  response.once('close', abortIfUnanswered)
  const { status, headers, body } = await respond({
    method: request.method,
    header: (name) => request.headers[name]?.toString(),
    body: () => bodyOf(request),
    signal: hangUp.signal,
  })
  // The rest of a refused body is dropped. After a reset, toolhook would think that the tool may have run.
  request.resume()
  // A middleware's timeout may have answered meanwhile.
  if (!response.headersSent) response.writeHead(status, headers).end(body)
}
