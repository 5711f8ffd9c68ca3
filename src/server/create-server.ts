import type { IncomingMessage, Server as NodeServer, ServerResponse } from 'node:http'
import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox'
import { type FastifyBaseLogger, type FastifyInstance, fastify } from 'fastify'
import type { Logger } from 'pino'
import type { Settings } from '../config/settings.ts'
import { ApiError } from '../support/errors.ts'
import { refuseConnection, sendError, sendFailure } from './replies.ts'
import { compileValidator } from './validation.ts'

export type Server = FastifyInstance<
  NodeServer,
  IncomingMessage,
  ServerResponse,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>

const HEADERS_TIMEOUT_MS = 10_000
const MAX_HEADERS = 128

/** Fastify, with no route yet. Its own logger stays off: a child logger for each request costs more than a commit. */
export function createServer(settings: Settings, log: Logger): Server {
  const { REQUEST_TIMEOUT: requestTimeout } = settings
  const server = fastify({
    requestTimeout,
    keepAliveTimeout: settings.KEEP_ALIVE_TIMEOUT,
    http: {
      requestTimeout,
      headersTimeout: Math.min(HEADERS_TIMEOUT_MS, requestTimeout),
      connectionsCheckingInterval: 500,
    },
    return503OnClosing: false,
    forceCloseConnections: 'idle',
    routerOptions: { ignoreTrailingSlash: true },
    schemaController: {
      compilersFactory: {
        buildValidator: () => compileValidator as never,
        buildSerializer: () => () => (value: unknown) => JSON.stringify(value),
      },
    },
    clientErrorHandler: refuseConnection,
    frameworkErrors: (error, _request, reply) => void sendFailure(reply, error, log),
  }).withTypeProvider<TypeBoxTypeProvider>()
  server.server.maxHeadersCount = MAX_HEADERS
  server.setErrorHandler((error, _request, reply) => sendFailure(reply, error, log))
  // Only routes that guard their bodies read one.
  server.removeAllContentTypeParsers()
  server.setNotFoundHandler(({ method }, reply) =>
    sendError(reply, new ApiError('not_found', `no route takes ${method} at this path; /docs lists them`)),
  )
  return server
}
