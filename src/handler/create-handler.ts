import type { IncomingMessage, ServerResponse } from 'node:http'
import { type HandlerOptions, responder } from './core.ts'
import { respondToFetch } from './fetch.ts'
import { respondToNode } from './node.ts'

export interface Handler {
  /** For Hono, and whatever else has a `Request`. */
  readonly fetch: (request: Request) => Promise<Response>
  /** For `node:http`, Express and Fastify. */
  readonly node: (request: IncomingMessage, response: ServerResponse) => void
}

export function createHandler(options: HandlerOptions): Handler {
  const respond = responder(options)
  return {
    fetch: (request) => respondToFetch(respond, request),
    node: (request, response) => void respondToNode(respond, request, response),
  }
}
