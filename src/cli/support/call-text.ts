// How calls read in a terminal.

import type { CallView, ExecutionView } from '../../calls/schemas.ts'
import type { Status } from '../../lifecycle/vocabulary.ts'
import { childrenOf } from '../../support/json/scan.ts'
import { type Cell, clip, dim, onOneLine, print, printTable, type Style } from './terminal.ts'

const STATUS_STYLES: Record<Status, Style> = {
  PENDING: 'dim',
  EXECUTING: 'cyan',
  REQUIRES_CONFIRMATION: 'magenta',
  COMPLETED: 'green',
  FAILED: 'red',
  CANCELLED: 'dim',
  TIMED_OUT: 'yellow',
}
const LONGEST_NAME = 40
const LONGEST_VALUE = 2000

export function statusCell(status: Status): Cell {
  return { text: status, style: STATUS_STYLES[status] }
}

export function nameCell(name: string | null): Cell {
  return name === null ? dim('-') : clip(name, LONGEST_NAME)
}

export function durationOf({ executionTimeMs }: CallView): string {
  return Number(executionTimeMs) > 0 ? `${executionTimeMs}ms` : ''
}

/** Whatever its status does not tell. */
export function remarksOn({ overdue, execution, submission, anomalies }: CallView): string {
  const states = [execution && `tool ${execution.state}`, submission && `result ${submission.state}`]
  return [overdue && 'overdue', ...states, ...anomalies].filter(Boolean).join(', ')
}

/** A heading and its rows, of which those without a value are left out. */
function printSection(heading: string, rows: readonly [string, Cell | null | undefined][]): void {
  const filled = rows.flatMap(([label, value]) =>
    value ? [['', dim(label), typeof value === 'string' ? clip(value, LONGEST_VALUE) : value]] : [],
  )
  if (filled.length === 0) return
  print({ text: heading, style: 'bold' })
  printTable(filled)
}

/** The text of each member that is not null, as it was written. */
function membersOf(json: string | undefined): Map<string, string> {
  return new Map(json ? childrenOf(onOneLine(json)).filter(([, text]) => text !== 'null') : [])
}

function printObject(heading: string, json: string | undefined): void {
  const members = json ? childrenOf(json) : []
  printSection(
    heading,
    members.map(([name, text]) => [clip(name, LONGEST_NAME), text]),
  )
}

function printExecution({ state, reason, decision, attempts }: ExecutionView): void {
  printSection('Execution', [
    ['state', state],
    ['reason', reason],
    ['decision', decision && `${decision.approved ? 'approved' : 'denied'} by ${decision.by} at ${decision.at}`],
    ['because', decision?.reason],
  ])
  printSection(
    'Attempts',
    attempts.map(({ at, durationMs, status, detail }) => {
      const outcome = `${status ?? 'no answer'}${durationMs === null ? '' : ` after ${durationMs}ms`}`
      return [at, detail ? `${outcome}: ${detail.replaceAll(/\s+/g, ' ')}` : outcome]
    }),
  )
}

export function printCall(json: string): void {
  const call: CallView = JSON.parse(json)
  const written = membersOf(json)
  printSection('Call', [
    ['key', call.key],
    ['tool', call.toolName],
    ['status', statusCell(call.status)],
    ['remarks', remarksOn(call)],
    ['end reason', written.get('endReason')],
    ['id', call.toolCallId],
    ['runs on', call.isClientTool ? 'the client' : call.serverId],
    ['conversation', call.conversationKey],
    ['run', call.runId],
    ['user', call.userId],
    ['started', call.startedAt],
    ['decide by', call.execution?.decideBy ?? call.requiresApprovalAt],
    ['decide at', call.approvalUrl],
    ['ended', call.endedAt],
    ['took', durationOf(call)],
  ])
  printObject('Arguments', written.get('argumentsJson'))
  printObject('Result', written.get('resultJson'))
  if (call.execution) printExecution(call.execution)

  const submitted = membersOf(written.get('submission'))
  printSection('Forwarding', [
    ['state', call.submission?.state],
    ['expects', call.submission?.expectedStatus],
    ['result', submitted.get('resultJson')],
    ['error', submitted.get('error')],
    ['attempts', submitted.get('attempts')],
    ['last error', call.submission?.lastError],
  ])
  printSection('Deliveries', call.events?.map(({ receivedAt, name }) => [receivedAt, name]) ?? [])
}
