// Settings that can be used, but are likely not what was meant. They are logged, since a variable may be another
// program's, or be left in place on purpose.
import { isDeepStrictEqual } from 'node:util'
import { type Environment, parseSettings } from './parse-settings.ts'
import { MIN_TOKEN_LENGTH } from './readers.ts'
import { IN_MEMORY, type SettingName, type Settings, SettingsSchema } from './settings.ts'

const NAMES = Object.keys(SettingsSchema.properties) as SettingName[]

/** Those on the left do nothing without what is on the right. */
const DEPENDENT: readonly [names: RegExp, needed: string, isMet: (settings: Settings) => unknown][] = [
  [/^REDIS_/, 'REDIS_URL', (settings) => settings.REDIS_URL],
  [/^REDIS_SENTINEL_/, 'REDIS_TOPOLOGY=sentinel', (settings) => settings.REDIS_TOPOLOGY === 'sentinel'],
  [/^MEMORY_BUDGET$/, `DATA_DIR=${IN_MEMORY}`, (settings) => settings.DATA_DIR === IN_MEMORY && !settings.REDIS_URL],
  [/^WEBHOOK_SIGNATURE_HEADER$/, 'WEBHOOK_SCHEME=hmac', (settings) => settings.WEBHOOK_SCHEME === 'hmac'],
  [/^UPSTREAM_/, 'UPSTREAM_URL', (settings) => settings.UPSTREAM_URL],
  [/^NOTIFY_/, 'NOTIFY_URL', (settings) => settings.NOTIFY_URL],
  [/^TOOL_/, 'TOOLS_FILE or TOOL_HANDLERS', (settings) => settings.TOOLS_FILE || settings.TOOL_HANDLERS],
]

const OUR_FAMILIES = /^(WEBHOOK|ENVELOPE|REDIS|UPSTREAM|NOTIFY|OUTBOUND|QUARANTINE)_/
/** Kubernetes adds such variables for each Service in the namespace. */
const SERVICE_LINK = /_(SERVICE|PORT)(_|$)/
/** A shorter name, such as HOST, is one slip from too many others. */
const MIN_DISTINCTIVE_LENGTH = 8

function* ineffective(settings: Settings): Iterable<string> {
  const defaults = parseSettings({})
  for (const name of NAMES.filter((name) => !isDeepStrictEqual(settings[name], defaults[name]))) {
    const [, needed] = DEPENDENT.find(([names, , isMet]) => names.test(name) && !isMet(settings)) ?? []
    if (needed) yield `${name} has no effect without ${needed}: set that, or unset it`
  }
}

/** Whether at most one letter is added, missing or wrong, or two have changed places. */
function isOneSlipFrom(typed: string, name: string): boolean {
  let at = 0
  while (at < name.length && typed[at] === name[at]) at++
  const [rest, meant] = [typed.slice(at), name.slice(at)]
  const swapped = rest.charAt(1) + rest.charAt(0) + rest.slice(2)
  return rest.slice(1) === meant || rest === meant.slice(1) || rest.slice(1) === meant.slice(1) || swapped === meant
}

function* misnamed(environment: Environment): Iterable<string> {
  for (const [given, value] of Object.entries(environment)) {
    if (!value || given in SettingsSchema.properties || /^(https?|no)_proxy$/.test(given)) continue
    const plain = given.toUpperCase().replace(/^TOOLHOOK_/, '')
    const meant = NAMES.find(
      (name) => name.length >= MIN_DISTINCTIVE_LENGTH && (isOneSlipFrom(plain, name) || plain === `${name}_FILE`),
    )
    if (meant) yield `${given} is no setting, and is not read: did you mean ${meant}?`
    else if (OUR_FAMILIES.test(plain) && !SERVICE_LINK.test(plain))
      yield `${given} is no setting, and is not read: .env.example lists them all`
  }
}

function* doubtfulCredentials(settings: Settings): Iterable<string> {
  const { WEBHOOK_SECRET = [], API_TOKEN = [], API_READ_TOKEN = [], METRICS_TOKEN = [] } = settings
  for (const [name, items] of Object.entries({ WEBHOOK_SECRET, API_TOKEN, API_READ_TOKEN, METRICS_TOKEN }))
    if (items.some((item) => /[\s;]/.test(item)))
      yield `${name} has a space or a semicolon, which counts as part of it: separate several with commas`
  if (WEBHOOK_SECRET.length > 1 && WEBHOOK_SECRET.some((secret) => secret.length < MIN_TOKEN_LENGTH))
    yield 'WEBHOOK_SECRET is split at each comma, and one part is short: a secret cannot hold a comma'
  for (const [name, items] of Object.entries({ API_READ_TOKEN, METRICS_TOKEN }))
    if (items.some((item) => API_TOKEN.includes(item)))
      yield `${name} is also in API_TOKEN, so it can write: give it a token of its own`
  if (METRICS_TOKEN.some((item) => API_READ_TOKEN.includes(item)))
    yield 'METRICS_TOKEN is also in API_READ_TOKEN, so it can read calls: give it a token of its own'
}

function* tracesWithoutEndpoint(environment: Environment): Iterable<string> {
  const { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, OTEL_TRACES_EXPORTER } = environment
  if (OTEL_EXPORTER_OTLP_ENDPOINT || OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) return
  if (environment.OTEL_EXPORTER_OTLP_HEADERS || (OTEL_TRACES_EXPORTER || 'none').toLowerCase() !== 'none')
    yield 'traces are off without OTEL_EXPORTER_OTLP_ENDPOINT: set it'
}

/** Each names a variable and says what to do. None quotes a value. */
export function doubtsAbout(settings: Settings, environment: Environment): string[] {
  return [
    ...ineffective(settings),
    ...misnamed(environment),
    ...doubtfulCredentials(settings),
    ...tracesWithoutEndpoint(environment),
  ]
}
