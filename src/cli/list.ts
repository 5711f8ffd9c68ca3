import type { CallPage, CallView } from '../calls/schemas.ts'
import { durationOf, nameCell, remarksOn, statusCell } from './support/call-text.ts'
import { Client } from './support/client.ts'
import { localSettings } from './support/local-settings.ts'
import { type ClientOptions, type StreamFilters, streamQuery } from './support/options.ts'
import { type Cell, dim, note, printJson, printTable } from './support/terminal.ts'

interface Options extends ClientOptions, StreamFilters {
  readonly run?: string
  readonly id?: string
  readonly status?: string
  readonly phase?: string
  readonly overdue?: boolean
  readonly submission?: string
  readonly execution?: string
  readonly limit?: string
  readonly cursor?: string
}

const HEADINGS = ['KEY', 'SEEN', 'STATUS', 'TOOL', 'CONVERSATION', 'TOOK', 'REMARKS'].map(dim)

function rowOf(call: CallView): Cell[] {
  return [
    call.key,
    call.createdAt.replace(/\.\d+/, ''),
    statusCell(call.status),
    nameCell(call.toolName),
    nameCell(call.conversationKey),
    durationOf(call),
    remarksOn(call),
  ]
}

export async function list(options: Options): Promise<void> {
  const { url, json, run, id, status, phase, overdue, submission, execution, limit, cursor } = options
  const query = {
    ...streamQuery(options),
    runId: run,
    toolCallId: id,
    status,
    phase,
    overdue,
    submission,
    execution,
    limit,
    cursor,
  }
  const answer = await new Client(localSettings(), url).json('v1/calls', 'calls', { query })
  if (json) return printJson(answer)

  const { calls, nextCursor }: CallPage = JSON.parse(answer)
  if (calls.length > 0) printTable([HEADINGS, ...calls.map(rowOf)])
  if (nextCursor) note(`There may be more: add --cursor ${nextCursor}`)
  else if (calls.length === 0) {
    const isFiltered = Object.values(query).some((value) => value !== undefined)
    note(isFiltered ? 'No call matches.' : 'No calls yet. toolhook send posts a sample.')
  }
}
