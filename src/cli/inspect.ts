import type { EventStatus } from '../platform/wire.ts'
import { advise } from '../webhooks/advice/advise.ts'
import type { Trial } from '../webhooks/advice/trial.ts'
import { outcomeOf } from '../webhooks/advice/trial.ts'
import type { Reading } from '../webhooks/delivery.ts'
import type { EnvelopeSetting } from '../webhooks/reading/envelope.ts'
import { readLive } from '../webhooks/reading/read-delivery.ts'
import { rulesFrom } from '../webhooks/reading/rules.ts'
import { describeFate, printAdvice } from './support/advice-text.ts'
import { statusCell } from './support/call-text.ts'
import { EXIT_CODES } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import type { Headers } from './support/options.ts'
import { readBody } from './support/read-body.ts'
import { type Cell, clip, dim, print, printJson, printTable } from './support/terminal.ts'

type Verdict =
  | { outcome: 'recorded'; toolCallId: string; toolName: string | null; status: EventStatus }
  | { outcome: 'ignored'; eventName: string }
  | { outcome: 'invalid_event' | 'quarantined'; reason: string }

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

function verdictOn(reading: Reading): Verdict {
  if (reading.kind === 'ignored') return { outcome: 'ignored', eventName: reading.name }
  if (reading.kind === 'unreadable')
    return { outcome: reading.delivery.batch ? 'quarantined' : 'invalid_event', reason: reading.reason }
  const { toolCallId, toolName } = reading.subject
  return { outcome: 'recorded', toolCallId, toolName, status: reading.event.status }
}

function fateOf(reading: Reading): string {
  return describeFate(outcomeOf(reading), reading.kind === 'unreadable' ? reading.reason : null)
}

function printValues({ values, reading }: Trial): void {
  const row = (label: string, value: string | null): Cell[] => [
    '',
    dim(label),
    value === null ? dim('not found') : clip(value, LONGEST_VALUE),
  ]
  const rows = Object.entries(values).map(([setting, value]) => row(LABELS[setting as EnvelopeSetting], value))
  if (reading.kind === 'event') {
    rows.push(row('tool', reading.subject.toolName), row('tool call id', reading.subject.toolCallId))
    rows.push(['', dim('status'), statusCell(reading.event.status)])
  }
  printTable(rows)
}

function printBatch(readings: readonly Reading[]): void {
  print(`This delivery is a batch. Its ${readings.length === 1 ? 'event' : `${readings.length} events`} would be:`)
  printTable(
    readings.map((reading, index) => [
      '',
      dim(String(index)),
      reading.kind === 'event' ? clip(reading.subject.toolCallId, LONGEST_VALUE) : '',
      clip(fateOf(reading), LONGEST_VALUE),
    ]),
  )
}

export async function inspect(
  file: string,
  { header = {}, json }: { header?: Headers; json?: boolean },
): Promise<void> {
  const settings = localSettings()
  const bytes = await readBody(file, settings.MAX_BODY_BYTES)
  const delivery = { bytes, headers: header, receivedAt: Date.now(), batch: null }
  const content = readLive(rulesFrom(settings), delivery)
  const readings = [content].flat()
  const { advice, before, after } = advise(delivery, settings)
  if (readings.some(({ kind }) => kind === 'unreadable')) process.exitCode = EXIT_CODES.failed
  if (json) {
    const verdict = Array.isArray(content) ? { outcomes: content.map(verdictOn) } : verdictOn(content)
    const { suggestions, conversationChoices, ignore } = advice
    return printJson(JSON.stringify({ ...verdict, values: before.values, suggestions, conversationChoices, ignore }))
  }

  if (Array.isArray(content)) printBatch(content)
  else print(`This delivery would be ${fateOf(content)}`)
  const { batch } = before.reading.delivery
  if (batch) print(`In event ${batch.index}:`)
  if (readings.length > 0) printValues(before)
  printAdvice(advice, () => printValues(after))
}
