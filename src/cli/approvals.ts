import type { CallPage, CallView } from '../calls/schemas.ts'
import { childrenOf, locate, spanAt, textOf } from '../support/json/scan.ts'
import { Client } from './support/client.ts'
import { localSettings } from './support/local-settings.ts'
import type { ClientOptions } from './support/options.ts'
import { asEscapes, dim, note, onOneLine, print, printJson, printTable } from './support/terminal.ts'

interface ListOptions extends ClientOptions {
  readonly overdue?: boolean
  readonly reveal?: boolean
}

/** These show as nothing, so they could hide part of what is being approved. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu

const pathOf = (key: string, action: string): string => `v1/calls/${encodeURIComponent(key)}/${action}`
const argumentsIn = (json: string): string => textOf(json, spanAt(json, ['argumentsJson']))

/** Every member as it was written, even one whose name repeats, and none cut short. */
function printArguments(json: string): void {
  const { children } = locate(json)
  if (children.length === 0) print('', dim('no arguments'))
  for (const { key, span } of children)
    print('', `${JSON.stringify(key)}: ${onOneLine(textOf(json, span))}`.replaceAll(INVISIBLE, asEscapes))
}

function printApproval(call: CallView, argumentsJson: string): void {
  const deadline = call.execution?.decideBy ?? call.requiresApprovalAt
  const rows = [
    ['conversation', call.conversationKey],
    ['user', call.userId],
    ['decide by', deadline],
    ['decide', call.execution ? `toolhook approve ${call.key}` : (call.approvalUrl ?? 'on the platform')],
  ] as const
  print({ text: call.toolName ?? call.toolCallId, style: 'bold' }, call.key)
  printTable(rows.flatMap(([label, value]) => (value ? [['', dim(label), value]] : [])))
  printArguments(argumentsJson)
  print()
}

function revealed(client: Client, key: string): Promise<string> {
  return client.json(pathOf(key, 'reveal'), 'argumentsJson', { method: 'POST' })
}

export async function reveal(key: string, { url, json }: ClientOptions): Promise<void> {
  const answer = await revealed(new Client(localSettings(), url), key)
  if (json) printJson(answer)
  else printArguments(argumentsIn(answer))
}

export async function approvals({ url, json, overdue = false, reveal }: ListOptions): Promise<void> {
  const client = new Client(localSettings(), url)
  let count = 0
  let cursor: string | undefined
  do {
    const answer = await client.json('v1/approvals', 'calls', { query: { overdue, cursor } })
    const page: CallPage = JSON.parse(answer)
    cursor = page.nextCursor ?? undefined
    count += page.calls.length
    if (json) printJson(answer)
    else
      for (const [n, text] of childrenOf(answer, ['calls'])) {
        const call = page.calls[Number(n)] as CallView
        printApproval(call, argumentsIn(reveal && call.execution ? await revealed(client, call.key) : text))
      }
  } while (cursor)
  if (count === 0 && !json) note(overdue ? 'No approval is overdue.' : 'No call awaits a decision.')
}

export async function decide(
  key: string,
  approve: boolean,
  options: ClientOptions & { reason?: string },
): Promise<void> {
  const { url, json, reason } = options
  const body = Buffer.from(JSON.stringify({ approve, reason }))
  const answer = await new Client(localSettings(), url).json(pathOf(key, 'decision'), 'key', { method: 'POST', body })
  if (json) return printJson(answer)
  const { toolName, execution }: CallView = JSON.parse(answer)
  print(`${approve ? 'Approved' : 'Denied'} ${toolName} as ${execution?.decision?.by}`)
  printArguments(argumentsIn(answer))
}

export async function dismiss(key: string, { url, json }: ClientOptions): Promise<void> {
  const answer = await new Client(localSettings(), url).json(pathOf(key, 'dismiss'), 'key', { method: 'POST' })
  if (json) printJson(answer)
  else print(`Dismissed ${key}`)
}
