import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseSettings } from '../../config/parse-settings.ts'
import type { Service } from '../../service.ts'
import { startService } from '../../service.ts'
import { SECRET_PREFIX } from '../../support/signing/standard-webhooks.ts'
import { serveOnLoopback } from '../loopback-server.ts'
import { Platform } from '../platform.ts'
import { Sender } from '../sender.ts'
import { ApprovalDesk } from './approval-desk.ts'
import { sampleHandler } from './sample-handler.ts'
import { REFUND_ORDER } from './tools.ts'
import { playTraffic } from './traffic.ts'

export interface Demo extends AsyncDisposable {
  url: string
  token: string
}

/** The real service among simulated peers, all on loopback. Its settings are these alone, never the user's. */
export async function startDemo(port: number, dataDir: string): Promise<Demo> {
  const token = randomBytes(16).toString('hex')
  const [webhookSecret, outboundSecret] = [newSecret(), newSecret()]
  const desk = new ApprovalDesk()
  await using running = new AsyncDisposableStack()
  const started = async <Part extends { close(): Promise<void> }>(starting: Promise<Part>): Promise<Part> =>
    running.adopt(await starting, (part) => part.close())

  const platform = await started(Platform.start())
  const handler = await started(serveOnLoopback(sampleHandler(outboundSecret, () => service.url)))
  const approvalPage = await started(serveOnLoopback((request) => desk.respond(request)))
  const toolsFile = join(dataDir, 'tools.json')
  const { url } = handler
  writeFileSync(toolsFile, JSON.stringify({ '*': { url }, [REFUND_ORDER.name]: { url, approval: true } }))
  const settings = parseSettings({
    ...platform.settings,
    HOST: '127.0.0.1',
    PORT: String(port),
    LOG_LEVEL: 'silent',
    DATA_DIR: dataDir,
    API_TOKEN: token,
    WEBHOOK_SECRET: webhookSecret,
    OUTBOUND_SECRET: outboundSecret,
    TOOLS_FILE: toolsFile,
    APPROVAL_URL: `${approvalPage.url}/{conversationKey}`,
    STALL_AFTER: '20s',
    RETENTION: '2h',
  })
  const service: Service = await started(startService(settings))
  await service.ready
  const stopping = new AbortController()
  const sender = new Sender([service.url], webhookSecret)
  const traffic = playTraffic({ toolhookUrl: service.url, sender, platform, desk, signal: stopping.signal })
  running.defer(async () => {
    stopping.abort()
    await traffic
  })

  const parts = running.move()
  return { url: service.url, token, [Symbol.asyncDispose]: () => parts.disposeAsync() }
}

function newSecret(): string {
  return SECRET_PREFIX + randomBytes(24).toString('base64')
}
