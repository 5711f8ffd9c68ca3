import type { ServerResponse } from 'node:http'
import { finished, Readable } from 'node:stream'
import type { Keyring } from '../server/access.ts'
import { inPieces } from '../server/outbox.ts'
import type { Routes } from '../server/route-schema.ts'
import { ApiError } from '../support/errors.ts'
import { secretMatcher } from '../support/signing/secrets.ts'
import type { Gateway } from './gateway.ts'
import { headersToPassOn } from './headers.ts'
import { PASSED_ON_PREFIX, resolvedPath } from './path.ts'
import type { PassedAnswer } from './upstream.ts'

interface GatewayRouteParts {
  readonly gateway: Gateway | undefined
  readonly keyring: Keyring
}

async function* partsOf({ start, rest }: PassedAnswer): AsyncIterable<Buffer> {
  yield* inPieces([start])
  if (rest) yield* rest
}

/** It is written to the response itself, as Fastify would add a Content-Type, and count the length anew. */
function relay(answer: PassedAnswer, response: ServerResponse): void {
  const { status, headers, start, rest } = answer
  const body = rest && start.length === 0 ? rest : Readable.from(partsOf(answer), { objectMode: false })
  // An answer that breaks off breaks the connection, so that it cannot pass for a whole one.
  finished(body, (error) => error && response.destroy())
  finished(response, () => rest?.destroy())
  body.pipe(response.writeHead(status, headers))
}

export const gatewayRoutes: Routes<GatewayRouteParts> = async (server, { gateway, keyring }) => {
  const isOwnToken = secretMatcher(keyring.holders.flatMap(({ role, tokens }) => (role === 'platform' ? [] : tokens)))

  server.all(
    `${PASSED_ON_PREFIX}*`,
    { schema: { hide: true }, config: { permission: 'passOn', room: 'passing on', takesAnyEncoding: true } },
    async (request, reply) => {
      if (!gateway) throw new ApiError('upstream_not_configured', 'set UPSTREAM_URL to pass requests on')
      const { method, url: target, raw } = request
      const path = resolvedPath(target)
      if (!path) throw new ApiError('invalid_request', `the path must stay under ${PASSED_ON_PREFIX}`)
      const hangUp = new AbortController()
      reply.raw.once('close', () => reply.raw.writableFinished || hangUp.abort())
      const answer = await gateway.passOn({
        method,
        target,
        path,
        headers: headersToPassOn(raw.rawHeaders, isOwnToken),
        body: await request.bodyOfAnyMethod(),
        signal: hangUp.signal,
        hold: (bytes) => request.hold(bytes),
      })
      relay(answer, reply.hijack().raw)
    },
  )
}
