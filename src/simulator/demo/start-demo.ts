import { randomBytes } from 'node:crypto'
import { parseSettings } from '../../config/parse-settings.ts'
import { startService } from '../../service.ts'
import { SECRET_PREFIX } from '../../support/signing/standard-webhooks.ts'
import { serveOnLoopback } from '../loopback-server.ts'
import { Platform } from '../platform.ts'
import { Sender } from '../sender.ts'
import { ApprovalDesk } from './approval-desk.ts'
import { sampleHandler } from './sample-handler.ts'
import { playTraffic } from './traffic.ts'

export interface Demo {
  url: string
  token: string
  close(): Promise<void>
}

/** The real service among simulated peers, all on loopback. Its settings are these alone, never the user's. */
export async function startDemo(port: number, dataDir: string): Promise<Demo> {
  const token = randomBytes(16).toString('hex')
  const [webhookSecret, outboundSecret] = [newSecret(), newSecret()]
  const desk = new ApprovalDesk()
  const [platform, handler, approvalPage] = await Promise.all([
    Platform.start(),
    serveOnLoopback(sampleHandler(outboundSecret)),
    serveOnLoopback((request) => desk.respond(request)),
  ])
  const closePeers = (): Promise<unknown> => Promise.all([platform.close(), handler.close(), approvalPage.close()])

  try {
    const service = await startService(
      parseSettings({
        ...platform.settings,
        HOST: '127.0.0.1',
        PORT: String(port),
        LOG_LEVEL: 'silent',
        DATA_DIR: dataDir,
        API_TOKEN: token,
        WEBHOOK_SECRET: webhookSecret,
        OUTBOUND_SECRET: outboundSecret,
        TOOL_HANDLERS: `*=${handler.url}`,
        APPROVAL_URL: `${approvalPage.url}/{conversationKey}`,
        STALL_AFTER: '20s',
        RETENTION: '2h',
      }),
    )
    await service.ready
    const curtain = new AbortController()
    const sender = new Sender([service.url], webhookSecret)
    const traffic = playTraffic({ sender, platform, desk, signal: curtain.signal })

    async function close(): Promise<void> {
      curtain.abort()
      await traffic
      await service.close()
      await closePeers()
    }

    return { url: service.url, token, close }
  } catch (error) {
    await closePeers()
    throw error
  }
}

function newSecret(): string {
  return SECRET_PREFIX + randomBytes(24).toString('base64')
}
