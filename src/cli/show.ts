import { parseDuration } from '../support/units.ts'
import { printCall } from './support/call-text.ts'
import { Client, PATIENCE_MS } from './support/client.ts'
import { Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import type { ClientOptions } from './support/options.ts'
import { printJson } from './support/terminal.ts'

export async function show(key: string, { url, json, wait }: ClientOptions & { wait?: string }): Promise<void> {
  const call = await new Client(localSettings(), url).json(`v1/calls/${encodeURIComponent(key)}`, 'key', {
    query: { wait },
    patienceMs: PATIENCE_MS + (parseDuration(wait ?? '') ?? 0),
  })
  if (json) printJson(call)
  else printCall(call)
  if (wait && JSON.parse(call).phase !== 'terminal') throw new Failure('failed', 'The call has not ended.')
}
