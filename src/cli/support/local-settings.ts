import { credentialsFile, findCredential } from '../../config/credentials.ts'
import { loadEnvironment } from '../../config/env-file.ts'
import { parseSettings } from '../../config/parse-settings.ts'
import type { Settings } from '../../config/settings.ts'
import { Failure } from './failure.ts'

const LOOPBACK_FOR_WILDCARD = new Map(Object.entries({ '0.0.0.0': '127.0.0.1', '::': '::1' }))

/**
 * The settings that `toolhook serve` would have, if it were started here. API_TOKEN may be an operator's token, and
 * the platform's may be missing, since only the service speaks to it.
 */
export function localSettings(): Settings {
  return parseSettings({ ...loadEnvironment(), OPERATOR_TOKENS: undefined }, ['UPSTREAM_URL', 'UPSTREAM_API_KEY'])
}

export function localUrl({ HOST, PORT }: Settings): URL {
  const host = LOOPBACK_FOR_WILDCARD.get(HOST) ?? HOST
  const url = PORT > 0 && URL.parse(`http://${host.includes(':') ? `[${host}]` : host}:${PORT}`)
  if (!url) throw new Failure('usage', "HOST and PORT do not give the service's address; pass --url")
  return url
}

export function localCredential(settings: Settings, name: 'API_TOKEN' | 'WEBHOOK_SECRET'): string {
  const [credential] = findCredential(settings, name) ?? []
  if (credential) return credential
  throw new Failure(
    'unauthorized',
    `${name} is not set, nor is it in ${credentialsFile(settings)}. Set it, or start toolhook serve in this directory.`,
  )
}

export function tokenForReading(settings: Settings): string {
  return (settings.API_TOKEN ?? settings.API_READ_TOKEN)?.[0] ?? localCredential(settings, 'API_TOKEN')
}

/** With only a read token, the service's refusal says what is missing. */
export function tokenForWriting(settings: Settings): string {
  return findCredential(settings, 'API_TOKEN')?.[0] ?? tokenForReading(settings)
}
