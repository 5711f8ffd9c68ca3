import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import type { Test } from 'tap'
import { checkBackup, refuseUnlessEmpty, restore } from '../../src/backup/restore.ts'
import { openLocalStore } from '../../src/cli/support/local-store.ts'
import { parseSettings } from '../../src/config/parse-settings.ts'
import { KINDS } from '../../src/kinds.ts'
import { serverCall } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { type InProcessService, startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { runCli, type Settings } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'

export const toolhook = (settings: Settings, ...args: string[]) => runCli(args, { ...CREDENTIALS, ...settings })

export const newFile = (): string => join(scratchDir(), 'toolhook.backup')

/** A service with a reused id, text that is easily spoilt, a quarantine, and `more` plain calls. */
export async function startFilled(t: Test, settings: Settings, more = 0): Promise<InProcessService> {
  const service = await during(t, startInProcess(settings))
  const { api } = service
  const reused = [1, 2, 3].map((n) => serverCall({ conversationKey: 'long', id: 'call_0', argumentsJson: { n } }))
  const exact = JSON.stringify(started(serverCall({ argumentsJson: 'HERE' })), null, 1)
    .replace('"HERE"', '{"order": 9007199254740993, "text": "é \\u0000 \u2028 🙂"}')
    .replaceAll('\n', '\r\n')
  for (const delivery of [...reused.map((call) => started(call)), completed(reused[1]), exact])
    await api.record(delivery)
  for (const body of [Buffer.from([0xff, 0xfe, 0x00]), 'not an event']) await api.deliver(body)
  await Promise.all(Array.from({ length: more }, () => api.record(completed(serverCall()))))
  return service
}

export async function downloadBackup({ server }: InProcessService): Promise<Buffer> {
  const headers = { authorization: `Bearer ${CREDENTIALS.API_TOKEN}` }
  return (await server.inject({ url: '/v1/backup', headers })).rawPayload
}

export function fileWith(bytes: Buffer | string): string {
  const file = newFile()
  writeFileSync(file, bytes)
  return file
}

export async function restoreInto(settings: Settings, bytes: Buffer): Promise<void> {
  await using database = await openLocalStore(parseSettings(settings), refuseUnlessEmpty)
  await restore(database, KINDS, await checkBackup(Readable.from([bytes])), Readable.from([bytes]))
}
