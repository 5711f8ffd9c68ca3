import type { onRequestHookHandler } from 'fastify'
import { ApiError } from '../support/errors.ts'
import { credentialsIn, secretMatcher } from '../support/signing/secrets.ts'

export type Permission = 'metrics' | 'read' | 'write'
export type Tokens = Readonly<Record<Permission, readonly string[]>>

/** Each permission includes those before it. */
const PERMISSIONS: readonly Permission[] = ['metrics', 'read', 'write']

declare module 'fastify' {
  interface FastifyContextConfig {
    /** By default, a GET needs `read`, and any other method `write`. */
    permission?: Permission
  }
}

export function requireToken(tokens: Tokens): onRequestHookHandler {
  const matchers = PERMISSIONS.map((permission) => secretMatcher(tokens[permission]))
  return ({ headers, method, routeOptions }, _reply, done) => {
    const presented = [credentialsIn(headers.authorization, 'bearer'), headers['x-api-key']]
    const held = matchers.findLastIndex((matches) =>
      presented.some((token) => typeof token === 'string' && matches(token)),
    )
    const needed = routeOptions.config.permission ?? (method === 'GET' || method === 'HEAD' ? 'read' : 'write')
    if (held === -1) done(new ApiError('unauthorized', 'send a valid token, as Authorization: Bearer or as X-API-Key'))
    else if (held < PERMISSIONS.indexOf(needed)) done(new ApiError('forbidden', `this token may not ${needed}`))
    else done()
  }
}
