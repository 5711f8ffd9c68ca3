import { parseDuration } from '../config/units.js'
import { printCall } from './support/call-text.js'
import { Client, PATIENCE_MS } from './support/client.js'
import { Failure } from './support/failure.js'
import { localSettings } from './support/local-settings.js'
import type { ClientOptions } from './support/options.js'
import { printJson } from './support/terminal.js'

export async function show(key: string, { url, json, wait }: ClientOptions & { wait?: string }): Promise<void> {
  const call = await new Client(localSettings(), url).json(`v1/calls/${encodeURIComponent(key)}`, 'key', {
    query: { wait },
    patienceMs: PATIENCE_MS + (parseDuration(wait ?? '') ?? 0),
  })
  if (json) printJson(call)
  else printCall(call)
  if (wait && JSON.parse(call).phase !== 'terminal') throw new Failure('failed', 'The call has not ended.')
}
