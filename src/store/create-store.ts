import { readFileSync } from 'node:fs'
import { createSecureContext, type SecureContextOptions } from 'node:tls'
import type { Settings } from '../config/settings.ts'
import { messageOf, SetupError } from '../support/errors.ts'
import type { Content, IndexRows, Store, StoreContext } from './contract.ts'
import type { Kind } from './kind.ts'
import type { Topology } from './redis/topology.ts'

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
  try {
    createSecureContext(files)
  } catch (error) {
    throw new SetupError(`REDIS_CERT_FILE and REDIS_KEY_FILE must be a certificate and its key: ${messageOf(error)}`)
  }
  return files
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
      tls: url.protocol === 'rediss:' ? readTlsFiles(settings) : undefined,
    },
    sentinel: {
      name: settings.REDIS_SENTINEL_NAME,
      username: settings.REDIS_SENTINEL_USERNAME,
      password: settings.REDIS_SENTINEL_PASSWORD,
    },
  }
}

/** The store that the settings choose, for records of these kinds. Only its own libraries are loaded. */
export async function createStore(
  settings: Settings,
  kinds: readonly Kind<unknown>[],
  context: StoreContext,
): Promise<Store> {
  if (settings.REDIS_URL) {
    const { RedisStore } = await import('./redis/redis-store.ts')
    return new RedisStore({
      topology: topologyOf(settings.REDIS_URL, settings),
      prefix: settings.REDIS_PREFIX,
      minReplicas: settings.REDIS_MIN_REPLICAS ?? (settings.REDIS_TOPOLOGY === 'single' ? 0 : 1),
      ...context,
    })
  }
  const { EmbeddedStore } = await import('./embedded/embedded-store.ts')
  const { memoryBudget } = await import('./embedded/budget.ts')
  const indexRowsOf = (id: string, content: Content): IndexRows => {
    const kind = kinds.find(({ letter }) => id.startsWith(letter))
    if (!kind) throw new SetupError(`the journal in DATA_DIR holds a record of an unknown kind: ${id}`)
    return kind.indexRows(kind.decode(id, content))
  }
  const budgetBytes = memoryBudget(settings.MEMORY_BUDGET)
  return new EmbeddedStore({ directory: settings.DATA_DIR, budgetBytes, indexRowsOf, ...context })
}
