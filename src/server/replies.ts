import { randomUUID } from 'node:crypto'
import { STATUS_CODES } from 'node:http'
import type { Socket } from 'node:net'
import type { FastifyReply } from 'fastify'
import type { Logger } from 'pino'
import { ApiError, messageOf } from '../support/errors.ts'

export const JSON_TYPE = 'application/json; charset=utf-8'

/** Sets the status and the headers, and gives the body. */
export function prepareError(reply: FastifyReply, apiError: ApiError): string {
  if (apiError.status === 503) reply.header('retry-after', '1')
  if (apiError.code === 'unauthorized') reply.header('www-authenticate', 'Bearer')
  // Fastify would close on a sender that is still writing its body, and so lose it this answer.
  if (reply.raw.shouldKeepAlive && !reply.request.raw.complete && reply.hasHeader('connection'))
    reply.header('connection', 'keep-alive')
  reply.code(apiError.status).type(JSON_TYPE)
  return apiError.toJsonText()
}

export function sendError(reply: FastifyReply, apiError: ApiError): FastifyReply {
  return reply.send(prepareError(reply, apiError))
}

/** A failure that toolhook did not expect is logged every time, so that the id in each answer can be looked up. */
export function sendFailure(reply: FastifyReply, error: unknown, log: Logger): FastifyReply {
  if (error instanceof ApiError) return sendError(reply, error)
  const statusCode = (error as { statusCode?: number } | undefined)?.statusCode ?? 500
  if (statusCode < 500) return sendError(reply, new ApiError('invalid_request', messageOf(error), statusCode))
  const { method, routeOptions } = reply.request
  const requestId = randomUUID()
  log.error({ err: error, route: `${method} ${routeOptions.url}`, requestId }, 'a request failed')
  reply.header('x-request-id', requestId)
  return sendError(reply, new ApiError('internal_error', `toolhook failed; its log has the cause, under ${requestId}`))
}

/** For what goes wrong before there is a request to answer. */
export function refuseConnection(error: NodeJS.ErrnoException, socket: Socket): void {
  const apiError =
    error.code === 'ERR_HTTP_REQUEST_TIMEOUT'
      ? new ApiError('request_timeout', 'the request did not arrive within REQUEST_TIMEOUT')
      : new ApiError('invalid_request', error.message, error.code === 'HPE_HEADER_OVERFLOW' ? 431 : 400)
  const body = apiError.toJsonText()
  const head = `HTTP/1.1 ${apiError.status} ${STATUS_CODES[apiError.status]}\r\nconnection: close\r\ncontent-type: ${JSON_TYPE}`
  if (socket.writable) socket.write(`${head}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`)
  socket.destroy()
}

/** Aborts when the response is over, or its client has left. */
export function untilClosed({ raw }: FastifyReply): AbortSignal {
  if (raw.destroyed) return AbortSignal.abort()
  const closing = new AbortController()
  raw.once('close', () => closing.abort(new ApiError('shutting_down', 'the connection has closed')))
  return closing.signal
}
