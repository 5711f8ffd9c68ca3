import { randomBytes } from 'node:crypto'
import { renameSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { SetupError } from '../support/errors.ts'
import { SECRET_PREFIX } from '../support/signing/standard-webhooks.ts'
import { readEnvFile } from './env-file.ts'
import { isProduction, parseSettings } from './parse-settings.ts'
import type { Settings } from './settings.ts'
import { IN_MEMORY } from './settings.ts'

const GENERATORS = {
  WEBHOOK_SECRET: (): string => SECRET_PREFIX + randomBytes(32).toString('base64'),
  API_TOKEN: (): string => randomBytes(24).toString('hex'),
}
type CredentialName = keyof typeof GENERATORS

export type Credentials = Required<Pick<Settings, CredentialName>>

export function credentialsFile(settings: Settings): string {
  return resolve(settings.DATA_DIR, 'credentials.env')
}

export function unsetCredentials(settings: Settings): CredentialName[] {
  return (Object.keys(GENERATORS) as CredentialName[]).filter((name) => !settings[name])
}

/** A credential from the settings, or else from the file that the service generated. */
export function findCredential(settings: Settings, name: CredentialName): string[] | undefined {
  return settings[name] ?? parseSettings(readEnvFile(credentialsFile(settings)))[name]
}

export function requireCredentialsWhereShared(settings: Settings): void {
  const unset = unsetCredentials(settings).join(' and ')
  if (unset && settings.REDIS_URL) throw new SetupError(`${unset} must be set, as replicas on Redis have to agree`)
  if (unset && settings.DATA_DIR === IN_MEMORY)
    throw new SetupError(`${unset} must be set, as DATA_DIR=:memory: has nowhere to keep them`)
  if (unset && isProduction(settings)) throw new SetupError(`${unset} must be set, as NODE_ENV is production`)
}

/** Generates what is missing, once. The caller holds the lock on DATA_DIR. */
export function ensureCredentials(settings: Settings): Credentials {
  const ensure = (name: CredentialName): string[] => {
    const known = findCredential(settings, name)
    if (known) return known
    const file = credentialsFile(settings)
    const generated = GENERATORS[name]()
    const lines = Object.entries({ ...readEnvFile(file), [name]: generated }).map((entry) => `${entry.join('=')}\n`)
    writeFileSync(`${file}.new`, lines.join(''), { mode: 0o600, flush: true })
    renameSync(`${file}.new`, file)
    return [generated]
  }
  return { WEBHOOK_SECRET: ensure('WEBHOOK_SECRET'), API_TOKEN: ensure('API_TOKEN') }
}
