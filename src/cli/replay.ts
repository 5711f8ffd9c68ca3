import { HOUR } from '../support/units.ts'
import type { QuarantinePage, ReplayReport } from '../webhooks/quarantine/schemas.ts'
import { Client } from './support/client.ts'
import { EXIT_CODES } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import type { ClientOptions } from './support/options.ts'
import { clip, dim, print, printJson, printTable } from './support/terminal.ts'

const REASONS_SHOWN = '5'
const LONGEST_REASON = 200

async function printReasons(client: Client): Promise<void> {
  const answer = await client.json('v1/quarantine', 'deliveries', { query: { limit: REASONS_SHOWN } })
  const page: QuarantinePage = JSON.parse(answer)
  print()
  print('The newest that remain:')
  printTable(page.deliveries.map(({ receivedAt, reason }) => ['', dim(receivedAt), clip(reason, LONGEST_REASON)]))
}

export async function replay({ url, json }: ClientOptions): Promise<void> {
  const client = new Client(localSettings(), url)
  const answer = await client.json('v1/quarantine/replay', 'replayed', { method: 'POST', patienceMs: HOUR })
  const { replayed, moved, remaining }: ReplayReport = JSON.parse(answer)
  if (remaining > 0) process.exitCode = EXIT_CODES.failed
  if (json) return printJson(answer)

  printTable([
    ['Deliveries replayed', String(replayed)],
    ['Calls moved to their conversation', String(moved)],
    ['Deliveries still in quarantine', String(remaining)],
  ])
  if (remaining > 0) await printReasons(client)
}
