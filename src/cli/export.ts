import { pipeline } from 'node:stream/promises'
import { HOUR } from '../support/units.ts'
import { Client } from './support/client.ts'
import { Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import { type CallOptions, type ClientOptions, callQuery } from './support/options.ts'
import { showProgress } from './support/progress.ts'
import { onOneLine, printable } from './support/terminal.ts'

export async function exportCalls(options: ClientOptions & CallOptions): Promise<void> {
  let count = 0
  using _progress = process.stdout.isTTY ? undefined : showProgress(() => `Exporting: ${count} calls`)
  // A search is silent until it has a match.
  const response = await new Client(localSettings(), options.url).download('v1/export', 'application/x-ndjson', {
    query: callQuery(options),
    patienceMs: HOUR,
  })
  async function* printed(): AsyncIterable<string> {
    try {
      for await (const text of response.setEncoding('utf8') as AsyncIterable<string>) {
        const lines = text.split('\n')
        count += lines.length - 1
        yield lines.map((line) => printable(onOneLine(line))).join('\n')
      }
    } catch {
      throw new Failure('unavailable', `The export was cut off after ${count} calls, so it is not whole.`)
    }
  }
  await pipeline(printed, process.stdout, { end: false })
}
