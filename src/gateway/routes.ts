import type { ServerResponse } from 'node:http'
import { pipeline } from 'node:stream/promises'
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

/** It is written to the response itself, as Fastify would add a Content-Type, and count the length anew. */
async function relay({ status, headers, start, rest }: PassedAnswer, response: ServerResponse): Promise<void> {
  response.writeHead(status, headers)
  const parts = async function* (): AsyncIterable<Buffer> {
    yield* inPieces([start])
    if (rest) yield* rest
  }
  const stopReading = (): void => void rest?.destroy()
  response.once('close', stopReading)
  // An answer that breaks off breaks the connection, so that it cannot pass for a whole one.
  await pipeline(parts, response).catch(stopReading)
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
      await relay(answer, reply.hijack().raw)
    },
  )
}
