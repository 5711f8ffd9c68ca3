import { HOUR } from '../support/units.ts'
import type { AdviceList } from '../webhooks/advice/schemas.ts'
import type { QuarantinePage, ReplayReport } from '../webhooks/quarantine/schemas.ts'
import { printAdvice } from './support/advice-text.ts'
import { Client } from './support/client.ts'
import { EXIT_CODES, Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import type { ClientOptions } from './support/options.ts'
import { clip, dim, note, print, printJson, printTable } from './support/terminal.ts'

const REASONS_SHOWN = '5'
const LONGEST_TEXT = 200

async function printReasons(client: Client): Promise<void> {
  const answer = await client.json('v1/quarantine', 'deliveries', {
    query: { limit: REASONS_SHOWN },
    needsWriteToken: true,
  })
  const page: QuarantinePage = JSON.parse(answer)
  print()
  print('The newest that remain:')
  printTable(page.deliveries.map(({ receivedAt, reason }) => ['', dim(receivedAt), clip(reason, LONGEST_TEXT)]))
}

/** Only what fits the most deliveries, since two pieces of advice may name the same setting. */
async function printNextStep(client: Client): Promise<void> {
  const list: AdviceList = JSON.parse(await client.json('v1/advice', 'advice', { needsWriteToken: true }))
  const advice = list.advice.find(
    (each) => each.ignore || each.suggestions.length + each.conversationChoices.length > 0,
  )
  if (!advice) return
  printAdvice(advice, () =>
    printTable(advice.suggestions.map(({ setting, finds }) => ['', dim(setting), clip(finds, LONGEST_TEXT)])),
  )
  print()
  print('Restart the service with the settings that fit, and replay again.')
}

export async function replay({ url, json }: ClientOptions): Promise<void> {
  const client = new Client(localSettings(), url)
  const answer = await client.json('v1/quarantine/replay', 'replayed', { method: 'POST', patienceMs: HOUR })
  const { replayed, moved, corrected, remaining, ignored }: ReplayReport = JSON.parse(answer)
  if (remaining > 0) process.exitCode = EXIT_CODES.failed
  if (json) return printJson(answer)

  if (replayed + moved + corrected === 0) print("Nothing changed: the service's settings read nothing new.")
  const counts = Object.entries({
    'Events replayed': replayed,
    'Calls moved to their conversation': moved,
    'Other calls corrected': corrected,
    'Deliveries still in quarantine': remaining,
    'Of those, now ignored, and yours to discard': ignored,
  })
  printTable(counts.flatMap(([label, count]) => (count > 0 ? [[label, String(count)]] : [])))
  if (remaining > 0) await printReasons(client)
  await printNextStep(client).catch((error: unknown) => {
    if (!(error instanceof Failure && error.kind === 'unauthorized')) throw error
    if (remaining > 0) note('Advice on settings quotes deliveries, so under REDACT it needs API_TOKEN.')
  })
}
