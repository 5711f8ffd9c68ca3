import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Platform } from '../src/simulator/platform.ts'
import { scratchDir } from '../test/fixtures/scratch-dir.ts'
import { launchService, type Service } from '../test/fixtures/service.ts'
import { until } from '../test/fixtures/until.ts'
import { type Inbox, startInbox } from './inbox.ts'
import { StreamFollower } from './stream-follower.ts'
import { HANDLED_TOOL, startToolHandler, type ToolHandler } from './tool-handler.ts'
import { type Store, TOPOLOGIES, type Topology } from './topologies.ts'

/** toolhook's replicas, their store, and everything that they talk to. */
export interface Deployment {
  store: Store
  replicas: Map<string, Service>
  platform: Platform
  handler: ToolHandler
  inbox: Inbox
  follower: StreamFollower
  close(): Promise<void>
}

export async function deploy(topology: Topology): Promise<Deployment> {
  const store = await TOPOLOGIES[topology]()
  const [platform, handler, inbox] = await Promise.all([Platform.start(), startToolHandler(), startInbox()])

  async function launch(name: string): Promise<[string, Service]> {
    // A query can be repeated, so the audit demands its real result even after a kill in mid-request.
    const tools = { [HANDLED_TOOL]: { url: `${handler.url}/${name}`, idempotent: true } }
    const toolsFile = join(scratchDir(), 'tools.json')
    writeFileSync(toolsFile, JSON.stringify(tools))
    const service = await launchService({
      ...store.settings,
      ...platform.settings,
      UPSTREAM_TIMEOUT: '3s',
      NOTIFY_URL: inbox.url,
      NOTIFY_ON: 'call.approval_required,result.delivered',
      TOOLS_FILE: toolsFile,
    })
    return [name, service]
  }

  const names = Array.from({ length: store.replicaCount }, (_, index) => `replica-${index + 1}`)
  const replicas = new Map(await Promise.all(names.map(launch)))
  const follower = new StreamFollower([...replicas.values()].map(({ api }) => api))
  await until('the stream is open', () => follower.connections)

  async function close(): Promise<void> {
    await Promise.all([follower, ...replicas.values()].map((each) => each.close()))
    await Promise.all([store, platform, handler, inbox].map((each) => each.close()))
  }

  return { store, replicas, platform, handler, inbox, follower, close }
}
