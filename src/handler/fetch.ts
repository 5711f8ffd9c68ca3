import type { Respond } from './core.ts'
import { bodyAlreadyRead, type Incoming } from './read-request.ts'

function bodyOf(request: Request): ReturnType<Incoming['body']> {
  if (request.bodyUsed) throw bodyAlreadyRead('Put the handler before the middleware that reads the body.')
  // Cancelling can reset the connection, and toolhook would then think that the tool may have run.
  return request.body?.values({ preventCancel: true }) ?? []
}

export async function respondToFetch(respond: Respond, request: Request): Promise<Response> {
  const { status, headers, body } = await respond({
    method: request.method,
    header: (name) => request.headers.get(name),
    body: () => bodyOf(request),
    signal: request.signal,
  })
  return new Response(body, { status, headers })
}
