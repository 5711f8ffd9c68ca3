import type { Notification } from '../src/notifications/schemas.ts'
import { type LoopbackServer, type Reaction, serveOnLoopback } from '../src/simulator/loopback-server.ts'

export interface TakenNotification extends Notification {
  webhookId: string
}

export interface Inbox extends LoopbackServer {
  /** Only those that were answered 200. */
  taken: TakenNotification[]
  /** While set, every notification gets this instead. */
  trouble: Reaction | undefined
}

/** The destination of NOTIFY_URL. */
export async function startInbox(): Promise<Inbox> {
  const server = await serveOnLoopback(({ headers, text }) => {
    if (inbox.trouble) return inbox.trouble
    inbox.taken.push({ ...JSON.parse(text), webhookId: headers['webhook-id'] })
    return { status: 200 }
  })
  const inbox: Inbox = { ...server, taken: [], trouble: undefined }
  return inbox
}
