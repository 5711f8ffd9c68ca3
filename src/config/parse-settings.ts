import { TransformKind } from '@sinclair/typebox'
import { messageOf, SetupError } from '../support/errors.ts'
import { type Reader, standardSecret, textOf } from './readers.ts'
import { type SettingName, type Settings, SettingsSchema } from './settings.ts'

export type Environment = Readonly<Record<string, string | undefined>>

/** Each setting on the left is of no use without those on the right. */
const COMPANIONS: readonly [SettingName, SettingName[]][] = [
  ['UPSTREAM_URL', ['UPSTREAM_API_KEY']],
  ['TOOL_HANDLERS', ['OUTBOUND_SECRET', 'UPSTREAM_URL']],
  ['TOOLS_FILE', ['OUTBOUND_SECRET', 'UPSTREAM_URL']],
  ['REDIS_NODES', ['REDIS_URL']],
  ['REDIS_CERT_FILE', ['REDIS_KEY_FILE']],
  ['REDIS_KEY_FILE', ['REDIS_CERT_FILE']],
]

function faultOf(name: string, check: () => void): string[] {
  try {
    check()
    return []
  } catch (error) {
    return [`${name} ${messageOf(error)}`]
  }
}

function* redisFaults({ REDIS_URL: url, ...settings }: Settings): Iterable<string> {
  const topology = settings.REDIS_TOPOLOGY
  if (!url && topology !== 'single') yield `REDIS_URL must be set, as REDIS_TOPOLOGY is ${topology}`
  if (settings.REDIS_NODES && topology === 'single') yield 'REDIS_NODES needs REDIS_TOPOLOGY to be sentinel or cluster'
  if (url && !(topology === 'cluster' ? /^\/?0?$/ : /^\/?\d*$/).test(url.pathname))
    yield 'REDIS_URL may end only in the number of a database, which is 0 on a cluster'
  if (url?.protocol === 'rediss:') return
  for (const name of ['REDIS_CA_FILE', 'REDIS_CERT_FILE', 'REDIS_TLS_SERVERNAME'] as const)
    if (url && settings[name]) yield `REDIS_URL must start with rediss://, as ${name} is set`
  if (url && !settings.REDIS_TLS_VERIFY) yield 'REDIS_URL must start with rediss://, as REDIS_TLS_VERIFY is set'
}

/** A decision is recorded under the name that its token has, so no token may have two. */
function* operatorFaults({
  OPERATOR_TOKENS = [],
  API_TOKEN = [],
  API_READ_TOKEN = [],
  METRICS_TOKEN = [],
}: Settings): Iterable<string> {
  const taken = new Set([...API_TOKEN, ...API_READ_TOKEN, ...METRICS_TOKEN])
  for (const { name, token } of OPERATOR_TOKENS) {
    if (taken.has(token)) yield `OPERATOR_TOKENS must give ${name} a token that nobody else has`
    taken.add(token)
  }
}

function* faultsBetween(settings: Settings, unneeded: readonly SettingName[]): Iterable<string> {
  for (const [name, companions] of COMPANIONS)
    for (const companion of companions)
      if (settings[name] && !settings[companion] && !unneeded.includes(companion))
        yield `${companion} must be set, as ${name} is`
  if (settings.WEBHOOK_SCHEME === 'hmac' && !settings.WEBHOOK_SIGNATURE_HEADER)
    yield 'WEBHOOK_SIGNATURE_HEADER must be set, as WEBHOOK_SCHEME is hmac'
  if (settings.WEBHOOK_SCHEME === 'standard')
    yield* faultOf('WEBHOOK_SECRET, under WEBHOOK_SCHEME=standard,', () =>
      settings.WEBHOOK_SECRET?.forEach(standardSecret),
    )
  if (settings.TOOLS_FILE && settings.TOOL_HANDLERS) yield 'TOOLS_FILE and TOOL_HANDLERS are both set: keep one'
  yield* operatorFaults(settings)
  yield* redisFaults(settings)
}

export function refuse(faults: readonly string[]): void {
  if (faults.length > 0) throw new SetupError(faults.join('\n'))
}

/** Reads every setting, and throws one error that names each bad one. No other setting calls for an `unneeded` one. */
export function parseSettings(environment: Environment, unneeded: readonly SettingName[] = []): Settings {
  const values: Record<string, unknown> = {}
  refuse(
    Object.entries(SettingsSchema.properties).flatMap(([name, schema]) =>
      faultOf(name, () => {
        const text: string | undefined =
          textOf(environment[name] || (name.endsWith('_PROXY') ? environment[name.toLowerCase()] : '')) ||
          schema.default
        if (text !== undefined) values[name] = (schema[TransformKind].Decode as Reader<unknown>)(text)
      }),
    ),
  )
  const settings = values as Settings
  refuse([...faultsBetween(settings, unneeded)])
  return settings
}

export function isProduction(settings: Settings): boolean {
  return settings.NODE_ENV?.toLowerCase() === 'production'
}

/** A pod that forgot its Redis must not report ready on a disk that will vanish. */
export function requireNamedStore(settings: Settings, environment: Environment): void {
  if (isProduction(settings) && !settings.REDIS_URL && !textOf(environment.DATA_DIR))
    refuse(['REDIS_URL or DATA_DIR must be set, as NODE_ENV is production'])
}
