import { type Call, decisionDueAt, openingOf, statusOf } from '../lifecycle/call.ts'
import type { ChangeType } from '../lifecycle/vocabulary.ts'
import { HOUR, MINUTE, SECOND } from '../support/units.ts'

const MAX_NAME_LENGTH = 100
const MAX_VALUE_LENGTH = 300
const SLACK_ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '`': "'" }

const escapeForSlack = (text: string): string => text.replaceAll(/[&<>`]/g, (mark) => SLACK_ESCAPES[mark] as string)

/** In a code span, Slack neither formats a name nor makes a link of it. */
function quoted(name: string, maxLength = MAX_NAME_LENGTH): string {
  const short = name.length > maxLength ? `${name.slice(0, maxLength)}…` : name
  return `\`${escapeForSlack(short.toWellFormed().replaceAll(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]+/gu, ' '))}\``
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

/** Top-level arguments, each with its value as JSON text. */
export type ShownArguments = readonly (readonly [name: string, json: string])[]

function argumentLine([name, json]: ShownArguments[number]): string {
  const value = json.startsWith('"') && json !== '""' ? JSON.parse(json) : json
  return `\n${quoted(name)}: ${quoted(value, MAX_VALUE_LENGTH)}`
}

/** One sentence that a person can act on, with no result in it, and a line for each argument that may be shown. */
export function notificationText(
  type: ChangeType,
  call: Call,
  approvalUrl: string | null,
  shown: ShownArguments,
  now: number,
): string {
  const tool = `Tool ${quoted(call.toolName ?? call.toolCallId)}`
  const conversation = call.conversationKey === null ? '' : ` in conversation ${quoted(call.conversationKey)}`
  const end = approvalUrl ? `: ${escapeForSlack(approvalUrl)}` : '.'
  return `${tool}${conversation} ${predicate(type, call, now)}${end}${shown.map(argumentLine).join('')}`
}
