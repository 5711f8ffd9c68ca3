import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { StreamedChange } from '../changes/schemas.ts'
import { SECOND } from '../support/units.ts'
import { durationOf, nameCell, remarksOn, statusCell } from './support/call-text.ts'
import { Client } from './support/client.ts'
import { Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import { type ClientOptions, type StreamFilters, streamQuery } from './support/options.ts'
import { framesOf } from './support/server-sent-events.ts'
import { dim, note, printJson, printRow } from './support/terminal.ts'

const COLUMN_WIDTHS = [0, 'call.approval_required'.length, 0, 20, 20]

function printChange(data: string): void {
  const { type, call }: StreamedChange = JSON.parse(data)
  const time = dim(`${new Date().toISOString().slice(11, 19)}Z`)
  // The call may be newer than the change, so its outcome would mislead on any other line.
  const outcome = type === 'call.ended' ? [statusCell(call.status), durationOf(call)] : []
  const reason = type === 'tool.failed' && call.execution?.reason
  const details = [...outcome, remarksOn(call), reason || ''].filter(Boolean)
  printRow([time, type, call.key, nameCell(call.toolName), nameCell(call.conversationKey), ...details], COLUMN_WIDTHS)
}

async function onceAvailable<Value>(attempt: () => Promise<Value>): Promise<Value> {
  for (;;) {
    await sleep(SECOND)
    try {
      return await attempt()
    } catch (error) {
      if (!(error instanceof Failure && error.kind === 'unavailable')) throw error
    }
  }
}

/** Runs until it is interrupted. Only its first connection has to succeed. */
export async function tail(options: ClientOptions & StreamFilters): Promise<never> {
  const client = new Client(localSettings(), options.url)
  const headers: { 'last-event-id'?: string } = {}
  const connect = (): Promise<AsyncIterable<string>> =>
    client.stream('v1/stream', { query: streamQuery(options), headers })

  for (let stream = await connect(); ; stream = await onceAvailable(connect)) {
    note(`Following ${client.address}`)
    for await (const { event, id, data } of framesOf(stream)) {
      if (id) headers['last-event-id'] = id
      if (event === 'heartbeat') continue
      if (event === 'reset') note('Some changes are no longer kept, and were missed.')
      if (data && options.json) printJson(data)
      else if (data && event !== 'reset') printChange(data)
      if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain')
    }
    note('The connection was lost. Reconnecting…')
  }
}
