import type { FastifyReply, FastifyRequest } from 'fastify'
import type { Call } from '../lifecycle/call.ts'
import type { Audit } from '../server/access.ts'
import type { Calls } from './calls.ts'
import type { CallViews } from './view.ts'

export interface ActingParts {
  readonly calls: Calls
  readonly views: CallViews
  readonly audit: Audit
}

/** Does what a person asks to the call that the route names, logs who it was, and answers with the call. */
export function actOnCall(
  { calls, views, audit }: ActingParts,
  request: FastifyRequest<{ Params: { key: string } }>,
  reply: FastifyReply,
  action: string,
  act: (key: string) => Promise<Call>,
): Promise<void> {
  let hasActed = false
  return request.outbox.sendJson(reply, async () => {
    const found = await calls.require(request.params.key)
    // A large answer may be built twice.
    if (hasActed) return views.withEvents(found)
    const call = await act(found.key)
    hasActed = true
    audit(request, action, { key: call.key })
    return views.withEvents(call)
  })
}
