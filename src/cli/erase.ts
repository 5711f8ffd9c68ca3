import { createInterface } from 'node:readline/promises'
import type { ErasureReport } from '../erasure/schemas.ts'
import { HOUR } from '../support/units.ts'
import { Client } from './support/client.ts'
import { Failure } from './support/failure.ts'
import { localSettings } from './support/local-settings.ts'
import type { ClientOptions } from './support/options.ts'
import { showProgress } from './support/progress.ts'
import { print, printable, printJson } from './support/terminal.ts'

interface Options extends ClientOptions {
  readonly user?: string
  readonly conversation?: string
  readonly dryRun?: boolean
  readonly yes?: boolean
}

async function agrees(question: string): Promise<boolean> {
  using terminal = createInterface({ input: process.stdin, output: process.stderr })
  // Ctrl+C and Ctrl+D reject.
  const answer = await terminal.question(`${printable(question)} [y/N] `).catch(() => '')
  return /^y(es)?$/i.test(answer.trim())
}

export async function erase({ url, json, user, conversation, dryRun, yes }: Options): Promise<void> {
  if (!(user ?? conversation)) throw new Failure('usage', 'Give --user ID or --conversation KEY.')
  const client = new Client(localSettings(), url)
  const body = Buffer.from(JSON.stringify({ userId: user, conversationKey: conversation }))
  const send = async (dryRun?: boolean): Promise<string> => {
    using _progress = showProgress(() => (dryRun ? 'Counting' : 'Erasing'))
    return await client.json('v1/erasures', 'calls', { method: 'POST', query: { dryRun }, body, patienceMs: HOUR })
  }
  const describe = (answer: string): string => {
    const { calls, deliveries }: ErasureReport = JSON.parse(answer)
    const quarantined = `${deliveries} quarantined ${deliveries === 1 ? 'delivery' : 'deliveries'}`
    const whose = `${user ? 'user' : 'conversation'} ${JSON.stringify(user ?? conversation)}`
    return `${calls} ${calls === 1 ? 'call' : 'calls'} and ${quarantined} of ${whose}`
  }

  const mustAsk = process.stdin.isTTY && process.stderr.isTTY && !yes && !dryRun
  if (mustAsk && !(await agrees(`Erase ${describe(await send(true))}? It cannot be undone.`)))
    throw new Failure('failed', 'Nothing was erased.')
  const answer = await send(dryRun)
  if (json) printJson(answer)
  else if (dryRun) print(`It would erase ${describe(answer)}.`)
  else print(`Erased ${describe(answer)}. Backups and the platform keep their copies.`)
}
