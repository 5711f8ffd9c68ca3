import { awaitsApproval, type Call, statusOf, timerOf } from './call.ts'
import { isUndelivered } from './submission.ts'
import { type ChangeType, phaseOf } from './vocabulary.ts'

/** Each change is a condition coming true. These are the ones that hold for the call now. */
function conditionsOf(call: Call): ChangeType[] {
  const { submission } = call
  const conditions = conditionsOfStatus(call)
  if (awaitsApproval(call)) conditions.push('call.approval_required')
  if (call.wasOverdue && timerOf(call)) conditions.push('call.overdue')
  if (call.execution?.state === 'failed') conditions.push('tool.failed')
  if (submission?.state === 'delivered') conditions.push('result.delivered')
  else if (submission && isUndelivered(submission)) conditions.push('result.undelivered')
  return conditions
}

function conditionsOfStatus(call: Call): ChangeType[] {
  const status = statusOf(call)
  if (status === 'EXECUTING') return ['call.started']
  return phaseOf(status) === 'terminal' ? ['call.ended'] : []
}

export function isStillTrue(type: ChangeType, call: Call): boolean {
  return conditionsOf(call).includes(type)
}

/** A repeated or late event makes none. */
export function changesBetween(before: Call | undefined, after: Call): ChangeType[] {
  if (!before) return conditionsOf(after)
  // A call that the platform has approved may need approval here too, from other people.
  const isNewlyHeld = after.execution?.state === 'held' && before.execution?.state !== 'held'
  const held = conditionsOf(before).filter((type) => !(isNewlyHeld && type === 'call.approval_required'))
  return conditionsOf(after).filter((type) => !held.includes(type))
}
