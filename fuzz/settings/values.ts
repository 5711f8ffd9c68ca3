// Each value is made first and spelled afterwards, in the ways that docs/settings.md allows, so it is its own oracle.
import type { Random } from '../../chaos/random.ts'
import type { SettingName } from '../../src/config/settings.ts'
import { inAnyCase, several, textOf } from '../mutate.ts'

export interface Spelled<Value = unknown> {
  text: string
  value: Value
}

type Maker<Value = unknown> = (random: Random) => Spelled<Value>

export const TOKEN_CHARACTERS = 'abcXYZ0189-_+/=.!@#%^&*:;<>?|~'
const DURATIONS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const SIZES = { kB: 1000, MB: 1e6, KiB: 1024, MiB: 2 ** 20, Mi: 2 ** 20 }

const plain = (text: string): Spelled<string> => ({ text, value: text })

function quantity(units: Record<string, number>): Maker<number> {
  return (random) => {
    const [unit, factor] = random.pick(Object.entries(units))
    const amount = random.between(1, 20) + (factor > 1 ? random.pick([0, 0, 0.5, 0.25]) : 0)
    return { text: amount + random.pick(['', '', ' ']) + inAnyCase(random, unit), value: amount * factor }
  }
}

export const duration = quantity(DURATIONS)

function listOf(item: Maker): Maker {
  return (random) => {
    const items = several(random, 1, 3, () => item(random))
    const texts = items.map(({ text }) => text)
    const asJson = JSON.stringify(texts, null, random.pick([0, 0, 2]))
    const text = random.pick([texts.join(','), texts.join(' , '), `${texts.join(',')},`, texts.join('\n'), asJson])
    return { text, value: items.map(({ value }) => value) }
  }
}

const token: Maker<string> = (random) => plain(`t${textOf(random, TOKEN_CHARACTERS, 16, 24)}`)

/** The value is the URL's `href`. */
export function urlOf(random: Random, scheme = random.pick(['http', 'https'])): Spelled<string> {
  const login = random.happens(0.4) ? `me:${encodeURIComponent(token(random).text)}@` : ''
  const host = random.pick(['app.example', '[::1]', '127.0.0.1']) + random.pick(['', ':8081'])
  const rest = scheme === 'redis' ? '/3' : `/${textOf(random, 'ab/-_:=', 0, 8)}${random.pick(['', '?a=1&b=2'])}`
  return { text: `${inAnyCase(random, scheme)}://${login}${host}${rest}`, value: `${scheme}://${login}${host}${rest}` }
}

const pointer: Maker = (random) => {
  const path = several(random, 1, 3, () => textOf(random, 'ab01/~é', 1, 4))
  return { text: path.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join(''), value: { path } }
}

const operator: Maker = (random) => {
  const [name, { text }] = [random.pick(['dana', 'Eli B', "o'neil", 'zoë@a.example']), token(random)]
  return { text: name + random.pick(['=', ' = ']) + text, value: { name, token: text } }
}

/** A setting for each kind of reader, of those that need no other setting. */
export const MAKERS: Partial<Record<SettingName, Maker>> = {
  PORT: (random) => {
    const value = random.between(0, 65_535)
    return { text: String(value), value }
  },
  HOST: (random) =>
    random.pick([plain('0.0.0.0'), plain('::'), plain('db-1.example'), { text: '[::1]', value: '::1' }]),
  LOG_LEVEL: (random) => {
    const value = random.pick(['debug', 'warn', 'silent'])
    return { text: inAnyCase(random, value), value }
  },
  DATA_DIR: (random) => plain(`${random.pick(['/', './', 'C:\\'])}${textOf(random, "abnr /\\é#='", 0, 8)}x`),
  RETENTION: duration,
  TOOL_TIMEOUT: duration,
  MAX_BODY_BYTES: quantity(SIZES),
  API_TOKEN: listOf(token),
  OPERATOR_TOKENS: listOf(operator),
  REDACT: listOf((random) => plain(random.pick(['cardNumber', 'iban', 'tax_id', 'номер']))),
  IGNORE_EVENTS: listOf((random) => plain(random.pick(['llm.message', 'run ended', 'a:b', 'PORT=1']))),
  ENVELOPE_PAYLOAD: pointer,
  NOTIFY_URL: urlOf,
  REDIS_URL: (random) => urlOf(random, 'redis'),
}

export function someSettings(random: Random): [name: SettingName, spelled: Spelled][] {
  const chosen = random.shuffle(Object.entries(MAKERS)).slice(0, random.between(1, 5))
  return chosen.map(([name, make]) => [name as SettingName, make(random)])
}

/** Where the code under test gives a URL, the makers give its `href`. */
export const comparable = (value: unknown): unknown => (value instanceof URL ? value.href : value)
