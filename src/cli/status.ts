import type { Stats } from '../calls/statistics/schemas.ts'
import { OPEN_STATUSES } from '../lifecycle/vocabulary.ts'
import type { ProblemReport } from '../problems/schemas.ts'
import { Client } from './support/client.ts'
import { EXIT_CODES, Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import type { ClientOptions } from './support/options.ts'
import { type Cell, dim, print, printJson, printTable } from './support/terminal.ts'

interface Status extends ProblemReport {
  readonly ready: boolean
  /** Null while the store cannot be read. */
  readonly counts: Record<'calls' | 'open' | 'overdue' | 'queuedResults' | 'quarantined', number> | null
}

function nothingIfUnavailable(error: unknown): null {
  if (error instanceof Failure && error.kind === 'unavailable') return null
  throw error
}

function countsOf({ total, byStatus, overdue, bySubmission, quarantined }: Stats): Status['counts'] {
  const open = OPEN_STATUSES.reduce((sum, status) => sum + byStatus[status], 0)
  return { calls: total, open, overdue, queuedResults: bySubmission.queued, quarantined }
}

async function readStatus(client: Client): Promise<Status> {
  // First, since it makes the service try its store.
  const readiness = await client.json('readyz', 'status').catch(nothingIfUnavailable)
  const [report, stats] = await Promise.all([
    client.json('v1/problems', 'problems'),
    client.json('v1/stats', 'total').catch(nothingIfUnavailable),
  ])
  return { ready: readiness !== null, ...JSON.parse(report), counts: stats && countsOf(JSON.parse(stats)) }
}

function countRows({ counts, ignored }: Status): Cell[][] {
  const row = (name: string, count: number, hint = ''): Cell[] => [name, String(count), dim(count > 0 ? hint : '')]
  const ignoredRows = Object.entries(ignored).map(([name, count]) => row('Ignored in the last hour', count, name))
  if (!counts) return ignoredRows
  return [
    row('Calls', counts.calls),
    row('Open', counts.open),
    row('Overdue', counts.overdue, 'toolhook calls --overdue lists them'),
    row('Queued results', counts.queuedResults, 'toolhook calls --submission queued lists them'),
    row('In quarantine', counts.quarantined, 'toolhook replay reads them again, and gives the reasons'),
    ...ignoredRows,
  ]
}

export async function status({ url, json }: ClientOptions): Promise<void> {
  const client = new Client(localSettings(), url)
  const found = await readStatus(client)
  const { ready, problems } = found
  if (!ready || problems.length > 0) process.exitCode = EXIT_CODES.failed
  if (json) return printJson(JSON.stringify(found))

  print(client.address, ready ? { text: 'ready', style: 'green' } : { text: 'not ready', style: 'red' })
  printTable(countRows(found))
  if (ready && problems.length === 0) print('No problems in the last hour.')
  for (const { code, count, lastAt, message } of problems) {
    print()
    print({ text: code, style: 'red' }, dim(`${count} in the last hour, the last at ${lastAt.replace(/\.\d+/, '')}`))
    print('', message)
  }
}
