import type { CallPage, CallView } from '../calls/schemas.ts'
import { childrenOf } from '../support/json/scan.ts'
import { MIB, SECOND } from '../support/units.ts'
import { durationOf, nameCell, remarksOn, statusCell } from './support/call-text.ts'
import { Client } from './support/client.ts'
import { localSettings } from './support/local-settings.ts'
import type { CallOptions } from './support/options.ts'
import { type ClientOptions, callQuery } from './support/options.ts'
import { showProgress } from './support/progress.ts'
import { type Cell, dim, note, printJson, printTable } from './support/terminal.ts'

interface Options extends ClientOptions, CallOptions {
  readonly limit: string
  readonly cursor?: string
}

/** Past this much text a page is full, however few calls it has. */
const LONGEST_PAGE = 4 * MIB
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

/** The service ends a page early when few calls match, so this goes on until it has a whole one, as JSON. */
async function fullPage(options: Options): Promise<string> {
  const client = new Client(localSettings(), options.url)
  const calls: string[] = []
  let { limit, cursor } = options
  let length = 0
  const began = Date.now()
  using _progress = showProgress(
    () => `Searching: ${calls.length} found in ${Math.round((Date.now() - began) / SECOND)} s`,
  )
  do {
    const answer = await client.json('v1/calls', 'calls', { query: { ...callQuery(options), limit, cursor } })
    calls.push(...childrenOf(answer, ['calls']).map(([, call]) => call))
    length += answer.length
    cursor = JSON.parse(answer).nextCursor ?? undefined
    limit = String(Number(options.limit) - calls.length)
  } while (cursor && limit !== '0' && length < LONGEST_PAGE)
  return `{"calls":[${calls}],"nextCursor":${JSON.stringify(cursor ?? null)}}`
}

export async function list(options: Options): Promise<void> {
  const answer = await fullPage(options)
  if (options.json) return printJson(answer)

  const { calls, nextCursor }: CallPage = JSON.parse(answer)
  if (calls.length > 0) printTable([HEADINGS, ...calls.map(rowOf)])
  if (nextCursor) note(`There may be more: add --cursor ${nextCursor}`)
  else if (calls.length === 0) {
    const isFiltered = [...Object.values(callQuery(options)), options.cursor].some((value) => value !== undefined)
    note(isFiltered ? 'No call matches.' : 'No calls yet. toolhook send posts a sample.')
  }
}
