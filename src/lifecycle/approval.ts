// The gate before a tool that needs a person's approval.

import type { Call } from './call.ts'
import { withExecution } from './call.ts'
import type { Decision, Execution } from './execution.ts'
import { finished } from './execution.ts'
import { concluded } from './run.ts'

const DENIED = 'A person denied this tool call. Do not try it again, and tell the user that it was not approved.'
const EXPIRED = 'Nobody approved this tool call in time, so it did not run.'

function hasLapsed({ decideBy }: Execution, now: number): boolean {
  return decideBy !== null && now >= decideBy
}

/** Nothing unless the call is held, and there is still time. */
export function decided(call: Call, decision: Decision): Call | undefined {
  const { execution } = call
  const { at, approved, reason } = decision
  if (execution?.state !== 'held' || hasLapsed(execution, at)) return undefined
  if (approved) return withExecution(call, { ...execution, state: 'queued', decideBy: null, decision, readyAt: at }, at)
  const told = JSON.stringify({ error: DENIED, denied: true, reason })
  return concluded(call, finished({ ...execution, decision }, 'denied'), told, at)
}

export function expiredIfUndecided(call: Call, now: number): Call {
  const { execution } = call
  if (execution?.state !== 'held' || !hasLapsed(execution, now)) return call
  return concluded(call, finished(execution, 'expired'), JSON.stringify({ error: EXPIRED, expired: true }), now)
}
