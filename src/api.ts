import { setTimeout as sleep } from 'node:timers/promises'
import type { App } from './app.ts'
import { backupRoutes } from './backup/routes.ts'
import { exportRoutes } from './calls/export-routes.ts'
import { callRoutes } from './calls/routes.ts'
import { statisticsRoutes } from './calls/statistics/routes.ts'
import { streamRoutes } from './changes/routes.ts'
import { memoryLimit } from './config/memory-limit.ts'
import { erasureRoutes } from './erasure/routes.ts'
import { gatewayRoutes } from './gateway/routes.ts'
import { problemRoutes } from './problems/routes.ts'
import { resultRoutes } from './results/routes.ts'
import { requireToken } from './server/access.ts'
import { Admission } from './server/admission.ts'
import { Connections } from './server/connections.ts'
import { createServer, type Server } from './server/create-server.ts'
import { healthRoutes } from './server/health.ts'
import { meRoutes } from './server/me.ts'
import { describeApi } from './server/openapi.ts'
import { pageRoutes } from './server/pages.ts'
import type { Routes } from './server/route-schema.ts'
import { metricsRoutes } from './telemetry/routes.ts'
import { approvalRoutes } from './tools/routes.ts'
import { adviceRoutes } from './webhooks/advice/routes.ts'
import { quarantineRoutes } from './webhooks/quarantine/routes.ts'
import { webhookRoutes } from './webhooks/routes.ts'

export interface Api {
  readonly server: Server
  /** Fails readiness, and asks clients to take their next request elsewhere. */
  drain(): void
  /** Resolves when no request is in flight, or after `patienceMs`. */
  settled(patienceMs: number): Promise<void>
}

const GUARDED_ROUTES: readonly Routes<App>[] = [
  callRoutes,
  exportRoutes,
  statisticsRoutes,
  problemRoutes,
  streamRoutes,
  resultRoutes,
  gatewayRoutes,
  approvalRoutes,
  meRoutes,
  quarantineRoutes,
  adviceRoutes,
  metricsRoutes,
  backupRoutes,
  erasureRoutes,
]

/** Every route, in three groups: signed deliveries, those behind a token, and open ones. */
export async function buildApi(app: App): Promise<Api> {
  const { settings } = app
  const server = createServer(settings, app.log)
  const connections = new Connections()
  const admission = new Admission(settings, memoryLimit(), connections)
  let isDraining = false

  connections.guard(server)
  await describeApi(server)
  await server.register(async (signed: Server) => {
    admission.guardRequests(signed)
    await signed.register(webhookRoutes, app)
  })
  await server.register(async (guarded: Server) => {
    guarded.decorateRequest('caller')
    admission.guardAnswers(guarded)
    guarded.addHook('onRequest', requireToken(app.keyring))
    admission.guardRequests(guarded)
    for (const routes of GUARDED_ROUTES) await guarded.register(routes, app)
  })
  await server.register(healthRoutes, { storeProbe: app.storeProbe, isDraining: () => isDraining })
  await server.register(async (open: Server) => {
    admission.guardAnswers(open, 'pages')
    await open.register(pageRoutes)
  })

  return {
    server,
    drain() {
      isDraining = true
      server.server.prependListener('request', (_request, response) => response.setHeader('connection', 'close'))
    },
    async settled(patienceMs) {
      const deadline = Date.now() + patienceMs
      while (!admission.isIdle && Date.now() < deadline) await sleep(10)
    },
  }
}
