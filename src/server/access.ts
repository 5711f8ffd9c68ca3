import type { FastifyRequest, onRequestHookHandler } from 'fastify'
import type { Logger } from 'pino'
import { ApiError } from '../support/errors.ts'
import type { CallbackTokens } from '../support/signing/callback-tokens.ts'
import { credentialsIn, secretLookup } from '../support/signing/secrets.ts'
import type { Permission, Role } from './permissions.ts'
import { PERMISSIONS } from './permissions.ts'

export interface Caller {
  readonly name: string
  readonly role: Role
}

export interface Keyring {
  /** Who holds each token. Where two share one, the role that a permission lists first counts. */
  readonly holders: readonly (Caller & { readonly tokens: readonly string[] })[]
  readonly callbacks: CallbackTokens
}

declare module 'fastify' {
  interface FastifyContextConfig {
    /** By default, a GET needs `read`, and any other method `administer`. */
    permission?: Permission
  }
  interface FastifyRequest {
    /** On routes behind a token. */
    caller: Caller
  }
}

export function permissionFor(method: string, named: Permission | undefined): Permission {
  return named ?? (method === 'GET' || method === 'HEAD' ? 'read' : 'administer')
}

export function requireToken({ holders, callbacks }: Keyring): onRequestHookHandler {
  const holdersOf = secretLookup(
    holders.flatMap(({ tokens, ...caller }) => tokens.map((token) => [token, caller] as const)),
  )
  return (request, _reply, done) => {
    const { headers, method, routeOptions, params } = request
    const presented = [credentialsIn(headers.authorization, 'bearer'), headers['x-api-key']].filter(
      (token) => typeof token === 'string',
    )
    const needed = permissionFor(method, routeOptions.config.permission)
    const callers: Caller[] = presented.flatMap(holdersOf)
    if (needed === 'answer' && presented.some((token) => callbacks.opens(token, (params as { key: string }).key)))
      callers.push({ name: 'callback', role: 'callback' })

    const { to, roles } = PERMISSIONS[needed]
    const [caller] = roles.flatMap((role) => callers.filter((each) => each.role === role))
    if (caller) request.caller = caller
    if (caller) done()
    else if (callers.length > 0) done(new ApiError('forbidden', `this token may not ${to}`))
    else done(new ApiError('unauthorized', 'send a valid token, as Authorization: Bearer or as X-API-Key'))
  }
}

/** Logs a write, with who made it. */
export type Audit = (request: FastifyRequest, action: string, about: object) => void

export function auditTo(log: Logger): Audit {
  return ({ caller }, action, about) => log.info({ action, by: caller.name, ...about }, 'audit')
}
