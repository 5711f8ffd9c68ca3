import { type Call, decisionDueAt, openingOf, statusOf } from '../lifecycle/call.ts'
import type { ChangeType } from '../lifecycle/vocabulary.ts'
import { HOUR, MINUTE, SECOND } from '../support/units.ts'

const MAX_NAME_LENGTH = 100
const SLACK_ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '`': "'" }

const escapeForSlack = (text: string): string => text.replaceAll(/[&<>`]/g, (mark) => SLACK_ESCAPES[mark] as string)

/** In a code span, Slack neither formats a name nor makes a link of it. */
function quoted(name: string): string {
  const short = name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH)}…` : name
  return `\`${escapeForSlack(short.toWellFormed().replaceAll(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' '))}\``
}

function spoken(milliseconds: number): string {
  if (milliseconds < 90 * SECOND) return `${Math.round(milliseconds / SECOND)} s`
  return milliseconds < 90 * MINUTE
    ? `${Math.round(milliseconds / MINUTE)} min`
    : `${Math.round(milliseconds / HOUR)} h`
}

function timeLeft(call: Call, now: number): string {
  const deadline = decisionDueAt(call)
  if (deadline === null) return ''
  return deadline > now
    ? `, with ${spoken(deadline - now)} left`
    : `, and its deadline passed ${spoken(now - deadline)} ago`
}

function predicate(type: ChangeType, call: Call, now: number): string {
  switch (type) {
    case 'call.started':
      return 'has started'
    case 'call.approval_required':
      return `needs approval${timeLeft(call, now)}`
    case 'call.overdue':
      // No event tells of a decision, so an approved call that is still running looks the same.
      if (statusOf(call) === 'REQUIRES_CONFIRMATION')
        return `asked for approval and has not ended${timeLeft(call, now)}`
      return `has not ended after ${spoken(now - (openingOf(call)?.receivedAt ?? now))}`
    case 'call.ended':
      return `ended as ${statusOf(call)}`
    case 'tool.failed':
      return `failed: ${escapeForSlack(call.execution?.reason ?? '')}`
    case 'result.delivered':
      return 'had its result delivered'
    case 'result.undelivered':
      return `did not have its result delivered (${call.submission?.state})`
  }
}

/** One sentence that a person can act on, with no argument or result in it. */
export function notificationText(type: ChangeType, call: Call, approvalUrl: string | null, now: number): string {
  const tool = `Tool ${quoted(call.toolName ?? call.toolCallId)}`
  const conversation = call.conversationKey === null ? '' : ` in conversation ${quoted(call.conversationKey)}`
  return `${tool}${conversation} ${predicate(type, call, now)}${approvalUrl ? `: ${escapeForSlack(approvalUrl)}` : '.'}`
}
