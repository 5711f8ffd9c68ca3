import { readFileSync } from 'node:fs'
import { totalmem } from 'node:os'
import { createSecureContext, type SecureContextOptions } from 'node:tls'
import type { Settings } from '../config/settings.ts'
import { IN_MEMORY } from '../config/settings.ts'
import { messageOf, SetupError } from '../support/errors.ts'
import { MIB } from '../support/units.ts'
import type { Store, StoreContext } from './contract.ts'
import type { Kind } from './kind.ts'
import type { TlsSettings } from './redis/tls.ts'
import type { Topology } from './redis/topology.ts'
import { OVERDRAWN_BUDGET } from './sqlite/messages.ts'

function readPem(settings: Settings, name: `REDIS_${'CA' | 'CERT' | 'KEY'}_FILE`): Buffer | undefined {
  const path = settings[name]
  try {
    return path === undefined ? undefined : readFileSync(path)
  } catch (error) {
    throw new SetupError(`${name} cannot be read: ${messageOf(error)}`)
  }
}

function readTlsFiles(settings: Settings): SecureContextOptions {
  const files = {
    ca: readPem(settings, 'REDIS_CA_FILE'),
    cert: readPem(settings, 'REDIS_CERT_FILE'),
    key: readPem(settings, 'REDIS_KEY_FILE'),
  }
  // Node takes any text for a list of authorities, and then trusts nobody.
  if (files.ca && !files.ca.includes('CERTIFICATE-----'))
    throw new SetupError('REDIS_CA_FILE must hold a certificate in PEM')
  try {
    createSecureContext(files)
  } catch (error) {
    throw new SetupError(`REDIS_CERT_FILE and REDIS_KEY_FILE must be a certificate and its key: ${messageOf(error)}`)
  }
  return files
}

function tlsOf(urlHost: string, settings: Settings): TlsSettings {
  const { REDIS_TLS_SERVERNAME: serverName, REDIS_TLS_VERIFY: verifies } = settings
  return { files: readTlsFiles(settings), verifies, serverName, urlHost }
}

function topologyOf(url: URL, settings: Settings): Topology {
  const kind = settings.REDIS_TOPOLOGY
  const host = url.hostname.replace(/^\[(.*)\]$/, '$1')
  const port = Number(url.port || (kind === 'sentinel' ? 26379 : 6379))
  return {
    kind,
    nodes: [{ host, port }, ...(settings.REDIS_NODES ?? [])],
    access: {
      username: decodeURIComponent(url.username) || undefined,
      password: decodeURIComponent(url.password) || undefined,
      db: Number(url.pathname.slice(1)),
      family: Number(url.searchParams.get('family')),
      tls: url.protocol === 'rediss:' ? tlsOf(host, settings) : undefined,
    },
    sentinel: {
      name: settings.REDIS_SENTINEL_NAME,
      username: settings.REDIS_SENTINEL_USERNAME,
      password: settings.REDIS_SENTINEL_PASSWORD,
    },
  }
}

/** SQLite's memory is outside Node's heap, so it is the container that bounds it. */
function memoryBudget(wanted: number | undefined): number {
  const available = Math.min(process.constrainedMemory() || totalmem(), totalmem())
  if (wanted === undefined) return Math.floor(available / 4)
  if (wanted * OVERDRAWN_BUDGET <= available * 0.8) return wanted
  throw new SetupError(
    `MEMORY_BUDGET, with as much again for open calls to end, does not fit the ${Math.floor(available / MIB)} MiB that this process may use`,
  )
}

/** The store that the settings choose, for records of these kinds. Only its own libraries are loaded. */
export async function createStore(
  settings: Settings,
  kinds: readonly Kind<unknown>[],
  context: StoreContext,
): Promise<Store> {
  if (settings.REDIS_URL) {
    if (!settings.REDIS_TLS_VERIFY)
      context.log.warn(
        'REDIS_TLS_VERIFY is false, so anyone on the way to Redis could pose as it; prefer REDIS_CA_FILE',
      )
    const { RedisStore } = await import('./redis/redis-store.ts')
    return new RedisStore({
      topology: topologyOf(settings.REDIS_URL, settings),
      prefix: settings.REDIS_PREFIX,
      minReplicas: settings.REDIS_MIN_REPLICAS ?? (settings.REDIS_TOPOLOGY === 'single' ? 0 : 1),
      ...context,
    })
  }
  const { SqliteStore } = await import('./sqlite/sqlite-store.ts')
  const place =
    settings.DATA_DIR === IN_MEMORY
      ? { budgetBytes: memoryBudget(settings.MEMORY_BUDGET) }
      : { directory: settings.DATA_DIR }
  return SqliteStore.start(place, kinds, context)
}
