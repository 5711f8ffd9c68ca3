import { type Call, statusOf } from './call.ts'
import { isUndelivered } from './submission.ts'
import { type ChangeType, phaseOf } from './vocabulary.ts'

/** Each change is a condition coming true. These are the ones that hold for the call now. */
function conditionsOf(call: Call): ChangeType[] {
  const { submission } = call
  const conditions = conditionsOfStatus(call)
  if (submission?.state === 'delivered') conditions.push('result.delivered')
  else if (submission && isUndelivered(submission)) conditions.push('result.undelivered')
  return conditions
}

function conditionsOfStatus(call: Call): ChangeType[] {
  const status = statusOf(call)
  if (status === 'PENDING') return []
  if (phaseOf(status) === 'terminal') return ['call.ended']
  const opened = status === 'EXECUTING' ? 'call.started' : 'call.approval_required'
  return call.wasOverdue ? [opened, 'call.overdue'] : [opened]
}

export function isStillTrue(type: ChangeType, call: Call): boolean {
  return conditionsOf(call).includes(type)
}

/** A repeated or late event makes none. */
export function changesBetween(before: Call | undefined, after: Call): ChangeType[] {
  return before ? conditionsOf(after).filter((type) => !isStillTrue(type, before)) : conditionsOf(after)
}
