import type { EventStatus } from '../platform/wire.ts'
import { Unreadable } from '../support/json/parse.ts'
import type { EnvelopeSetting } from '../webhooks/envelope.ts'
import { statusCell } from './support/call-text.ts'
import { EXIT_CODES } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import type { Headers } from './support/options.ts'
import { readBody } from './support/read-body.ts'
import { advise, type Suggestion } from './support/suggestions.ts'
import { type Cell, clip, dim, note, print, printJson, printTable } from './support/terminal.ts'
import { type Trial, tryReading } from './support/trial.ts'

type Verdict =
  | { outcome: 'recorded'; toolCallId: string; toolName: string | null; status: EventStatus }
  | { outcome: 'ignored' }
  | { outcome: 'invalid_event'; reason: string }

const LABELS: Record<EnvelopeSetting, string> = {
  ENVELOPE_PAYLOAD: 'payload',
  ENVELOPE_EVENT_NAME: 'event name',
  ENVELOPE_EVENT_ID: 'event id',
  ENVELOPE_TIME: 'time',
  ENVELOPE_CONVERSATION: 'conversation',
  ENVELOPE_RUN: 'run',
  ENVELOPE_USER: 'user',
}
const LONGEST_VALUE = 200

function verdictOn({ reading }: Trial): Verdict {
  if (!reading) return { outcome: 'ignored' }
  if (reading instanceof Unreadable) return { outcome: 'invalid_event', reason: reading.message }
  const { toolCallId, toolName } = reading.subject
  return { outcome: 'recorded', toolCallId, toolName, status: reading.event.status }
}

function fateOf(trial: Trial): string {
  const verdict = verdictOn(trial)
  if (verdict.outcome === 'invalid_event') return `quarantined: ${verdict.reason}`
  if (verdict.outcome === 'ignored') return 'ignored, as another kind of event'
  return trial.values.ENVELOPE_CONVERSATION ? 'recorded' : 'recorded, but without a conversation'
}

function printValues(trial: Trial): void {
  const row = (label: string, value: string | null): Cell[] => [
    '',
    dim(label),
    value === null ? dim('not found') : clip(value, LONGEST_VALUE),
  ]
  const rows = Object.entries(trial.values).map(([setting, value]) => row(LABELS[setting as EnvelopeSetting], value))
  const verdict = verdictOn(trial)
  if (verdict.outcome === 'recorded') {
    rows.push(row('tool', verdict.toolName), row('tool call id', verdict.toolCallId))
    rows.push(['', dim('status'), statusCell(verdict.status)])
  }
  printTable(rows)
}

function assignment({ setting, place }: Suggestion): string {
  return `${setting}=${/^[\w/:.@-]*$/.test(place) ? place : `'${place}'`}`
}

export async function inspect(file: string, { header, json }: { header?: Headers; json?: boolean }): Promise<void> {
  const settings = localSettings()
  const capture = { bytes: await readBody(file, settings.MAX_BODY_BYTES), headers: header ?? {} }
  const trial = tryReading(capture, settings)
  const { suggestions, trial: advised, toolCallCount } = advise(capture, settings)
  if (trial.reading instanceof Unreadable) process.exitCode = EXIT_CODES.failed
  if (toolCallCount > 1) note(`The body holds ${toolCallCount} tool calls, but toolhook reads one from each delivery.`)
  if (json) return printJson(JSON.stringify({ ...verdictOn(trial), values: trial.values, suggestions }))

  print(`This delivery would be ${fateOf(trial)}`)
  printValues(trial)
  if (suggestions.length === 0) return
  print()
  print('Some values seem to be elsewhere. With these settings:')
  for (const suggestion of suggestions) print('', { text: assignment(suggestion), style: 'bold' })
  print()
  print(`it would be ${fateOf(advised)}`)
  printValues(advised)
}
