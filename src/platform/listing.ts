// The platform's list-pending-client-tools. All of it is only observed, in one public client.

import type { Parsed } from '../support/json/parse.ts'
import { attempt, decodeBody, parseJson, Unreadable } from '../support/json/parse.ts'
import { childrenOf, spanAt, textOf } from '../support/json/scan.ts'
import type { JsonRecord } from '../support/json/values.ts'
import { isRecord } from '../support/json/values.ts'
import type { Answer, NoAnswer } from '../support/outgoing/answer.ts'
import { describeOutcome } from '../support/outgoing/answer.ts'
import { isSuccess } from '../support/outgoing/statuses.ts'
import { Field } from './protobuf-json.ts'
import { STATUS_BY_SPELLING } from './schemas.ts'
import { parseTimestamp } from './timestamp.ts'
import type { EventStatus } from './wire.ts'

export interface PendingTool {
  readonly id: string
  readonly name: string
  /** Null when it names none. `{}` are those of a call without any. */
  readonly argumentsJson: string | null
  readonly status: EventStatus | 'unknown' | undefined
  readonly hasApprovalDeadline: boolean
  /** Null, too, where it cannot be read. */
  readonly approvalDeadline: number | null
}

export type Listing =
  | { readonly kind: 'listed'; readonly tools: readonly PendingTool[] }
  | { readonly kind: 'unsupported' }
  | { readonly kind: 'failed'; readonly reason: string; readonly answer?: Answer | NoAnswer }

export const TOOL_CALLS = new Field('toolCalls')
const ARGUMENTS = new Field('argumentsJson')
const DEADLINE = new Field('requiresApprovalAt')
/** The refusals that may pass. Any other shows that the platform has no such listing. */
const PASSING_REFUSALS = [401, 403, 408, 429]

function readTool(tool: JsonRecord, text: string): PendingTool {
  const key = ARGUMENTS.keyIn(tool)
  if (key && !isRecord(tool[key])) throw new Unreadable('argumentsJson is not an object')
  const deadline = DEADLINE.valueIn(tool)
  return {
    id: typeof tool.id === 'string' ? tool.id : '',
    name: typeof tool.name === 'string' ? tool.name : '',
    argumentsJson: key ? textOf(text, spanAt(text, [key])) : null,
    status: tool.status == null ? undefined : (STATUS_BY_SPELLING.get(tool.status) ?? 'unknown'),
    hasApprovalDeadline: deadline !== undefined,
    approvalDeadline: (typeof deadline === 'string' && parseTimestamp(deadline)) || null,
  }
}

export function readPendingTools({ text, value }: Parsed): PendingTool[] {
  if (!isRecord(value)) throw new Unreadable('the listing is not an object')
  const key = TOOL_CALLS.keyIn(value)
  if (key === undefined) return []
  const tools = value[key]
  if (!Array.isArray(tools) || !tools.every(isRecord)) throw new Unreadable('toolCalls is not a list of objects')
  return childrenOf(text, [key]).map(([index, toolText]) => readTool(tools[Number(index)] ?? {}, toolText))
}

export function readListing(answer: Answer | NoAnswer): Listing {
  const { status = 0 } = answer
  if (status === 501 || (status >= 400 && status < 500 && !PASSING_REFUSALS.includes(status)))
    return { kind: 'unsupported' }
  if (answer.status === undefined || !isSuccess(status))
    return { kind: 'failed', reason: describeOutcome('the platform', answer), answer }
  const tools = answer.flaw ? undefined : attempt(() => readPendingTools(parseJson(decodeBody(answer.body))))
  return Array.isArray(tools) ? { kind: 'listed', tools } : { kind: 'failed', reason: 'an unreadable answer' }
}
