import type { AddressInfo } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Logger, pino } from 'pino'
import { type Api, buildApi } from './api.ts'
import { type App, buildApp } from './app.ts'
import { refuseUnfinishedRestore } from './backup/restore.ts'
import {
  credentialsFile,
  ensureCredentials,
  requireCredentialsWhereShared,
  unsetCredentials,
} from './config/credentials.ts'
import { loadTools } from './config/load-tools.ts'
import type { Settings } from './config/settings.ts'
import { IN_MEMORY } from './config/settings.ts'
import { KINDS } from './kinds.ts'
import { prepareStore } from './migrations/prepare.ts'
import { createStore } from './store/create-store.ts'
import type { Database } from './store/database.ts'
import { ApiError, messageOf, SetupError } from './support/errors.ts'
import { ThrottledLog } from './support/throttled-log.ts'
import { Metrics } from './telemetry/metrics.ts'
import type { TraceSettings } from './telemetry/trace-settings.ts'

export interface Service {
  readonly url: string
  /** Resolves once the store is open. Until then the service answers /healthz, and 503 to the rest. */
  readonly ready: Promise<void>
  /** Fails readiness, serves through SHUTDOWN_DELAY, finishes its work and stops. */
  close(): Promise<void>
}

/** The whole service, on no port. */
export interface BuiltService extends Pick<Service, 'close'> {
  readonly app: App
  readonly api: Api
  /** Opens the store, and starts the background work. */
  open(): Promise<void>
}

/** Requests that forward results or run tools are awaited in full. This is for the rest, such as a slow sender. */
const REQUEST_PATIENCE_MS = 10_000
const RETRY_STORE_MS = 100
const RECHECK_STORE_MS = 500

async function listen({ server }: Api, { HOST: host, PORT: port }: Settings): Promise<string> {
  await server.ready()
  try {
    await server.listen({ host, port })
  } catch (error) {
    throw new SetupError(`HOST and PORT cannot be used: ${messageOf(error)}`)
  }
  return `http://${host.includes(':') ? `[${host}]` : host}:${(server.server.address() as AddressInfo).port}`
}

/** A store that has opened may still take no event: it can be full, short of replicas, or set to evict. */
async function announceReadiness({ storeProbe, log }: App, stopping: AbortSignal): Promise<void> {
  const complaints = new ThrottledLog(log, 'warn')
  for (let reason = await storeProbe.outage(); !stopping.aborted; reason = await storeProbe.outage()) {
    if (!reason) return log.info('ready')
    complaints.write('cannot store events yet', { reason })
    await sleep(RECHECK_STORE_MS, undefined, { ref: false })
  }
}

async function stop({ feed, worker, http, problems, database }: App, api: Api): Promise<void> {
  const closing = api.server.close()
  await Promise.all([feed.close(), worker.stop()])
  await api.settled(REQUEST_PATIENCE_MS)
  await worker.leases.drain()
  api.server.server.closeAllConnections()
  await Promise.all([closing, http.close(), problems.save().catch((error: unknown) => worker.report(error))])
  await database.store.close()
}

export async function buildService(settings: Settings, log: Logger, tracing?: TraceSettings): Promise<BuiltService> {
  requireCredentialsWhereShared(settings)
  const metrics = new Metrics()
  const traces = tracing && new (await import('./telemetry/traces.ts')).Traces(tracing, log)
  const tools = await loadTools(settings)
  const store = await createStore(settings, KINDS, {
    log,
    timeGroup: (milliseconds) => metrics.timeCommit(milliseconds),
  })
  const app = buildApp({ settings, credentials: ensureCredentials(settings), tools, log, store, metrics, traces })
  const api = await buildApi(app)
  const generated = unsetCredentials(settings)
  if (generated.length > 0)
    log.info({ file: credentialsFile(settings) }, `using a generated ${generated.join(' and ')}`)
  if (!settings.REDIS_URL && settings.DATA_DIR === IN_MEMORY)
    log.warn('DATA_DIR is :memory:, so nothing is kept past this process')

  let closing: Promise<void> | undefined
  let hasBeenReady = false
  const stopping = new AbortController()
  const prepare = async (database: Database, firstFormat: number): Promise<void> => {
    const { signal } = stopping
    for (; ; await sleep(RETRY_STORE_MS, undefined, { signal }))
      try {
        await refuseUnfinishedRestore(database)
        await prepareStore(settings, database, firstFormat, { kinds: KINDS, log, signal })
        return void (await app.redaction.agreeOnKey(database))
      } catch (error) {
        if (!(error instanceof ApiError)) throw error
        // Redis comes back by itself, and the store logs why it is away.
        if (!settings.REDIS_URL) throw new SetupError(error.message)
      }
  }
  const open = async (): Promise<void> => {
    try {
      await app.database.open(prepare)
    } catch (error) {
      if (!closing) throw error
    }
    if (closing) return
    app.worker.start(app.duties)
    hasBeenReady = true
    announceReadiness(app, stopping.signal).catch((error: unknown) => app.worker.report(error))
  }
  const close = async (): Promise<void> => {
    log.info('shutting down')
    stopping.abort()
    api.drain()
    // The delay is for load balancers, which send nothing to a replica that was never ready.
    if (hasBeenReady) await sleep(settings.SHUTDOWN_DELAY)
    await stop(app, api)
    await traces?.close()
    log.info('stopped')
  }
  return { app, api, open, close: () => (closing ??= close()) }
}

export async function startService(
  settings: Settings,
  tracing?: TraceSettings,
  doubts: readonly string[] = [],
): Promise<Service> {
  const log = pino({ level: settings.LOG_LEVEL })
  for (const doubt of doubts) log.warn(doubt)
  const { app, api, open, close } = await buildService(settings, log, tracing)
  const url = await listen(api, settings).catch(async (error: unknown) => {
    await app.database.store.close()
    throw error
  })
  log.info({ url, store: settings.REDIS_URL ? 'redis' : 'embedded' }, 'listening')
  return { url, ready: open(), close }
}
