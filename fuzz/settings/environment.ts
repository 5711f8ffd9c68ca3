import { deepStrictEqual, match, ok, throws } from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import type { Random } from '../../chaos/random.ts'
import { mergeEnvironment, readEnvFile } from '../../src/config/env-file.ts'
import { type Environment, parseSettings } from '../../src/config/parse-settings.ts'
import { type SettingName, type Settings, SettingsSchema } from '../../src/config/settings.ts'
import { SetupError } from '../../src/support/errors.ts'
import type { Trial } from '../fuzzer.ts'
import { mutate } from '../mutate.ts'
import { comparable, MAKERS, type Spelled, someSettings } from './values.ts'

export const SLIPS = [...' \t\n\r"\'`#=,:/\\$%{}[]*&!|>@-.09eé\0\ufeff“', '$(A)', '://', '1e3', '0x1', '9'.repeat(400)]
const NAMES = Object.keys(SettingsSchema.properties) as SettingName[]
const TOKEN = /t[^\s,"]{16}/g
const DEFAULTS = parseSettings({})

/** Undefined if it is refused, which must be with a `SetupError` that fits. */
export function unlessRefused<Value>(read: () => Value, fitting: (message: string) => void): Value | undefined {
  try {
    return read()
  } catch (error) {
    if (!(error instanceof SetupError)) throw error
    fitting(error.message)
    return undefined
  }
}

/** The others keep their defaults. */
function assertRead(settings: Settings, written: [SettingName, Spelled][]): void {
  const found = Object.entries(settings).map(([name, value]) => [name, comparable(value)])
  const expected = written.map(([name, { value }]) => [name, value])
  deepStrictEqual(Object.fromEntries(found), { ...DEFAULTS, ...Object.fromEntries(expected) })
}

/** In quotes that it does not hold itself, which it needs for a # or a line break. Undefined if it holds both kinds. */
function quoted(random: Random, text: string): string | undefined {
  const forms = ["'", '"'].filter((quote) => !text.includes(quote)).map((quote) => quote + text + quote)
  return random.pick(/[#\n]/.test(text) ? forms : [text, ...forms])
}

function writable(random: Random): { written: [SettingName, Spelled][]; texts: [SettingName, string][] } {
  const all = someSettings(random).map((setting) => ({ setting, text: quoted(random, setting[1].text) }))
  const kept = all.filter(({ text }) => text !== undefined)
  return {
    written: kept.map(({ setting }) => setting),
    texts: kept.map(({ setting, text }) => [setting[0], `${text}`]),
  }
}

/** As `docker run --env-file` passes them on: with their quotes, and any comment after those. */
export const variables: Trial = (random, note) => {
  const { written, texts } = writable(random)
  const tail = (text: string): string => random.pick(['', ' ', '\r', /^["']/.test(text) ? ' # ours' : ''])
  const environment = Object.fromEntries(
    texts.map(([name, text]) => [name, random.pick(['', ' ']) + text + tail(text)]),
  )
  note.input(environment)
  assertRead(parseSettings(mergeEnvironment(environment, {})), written)
  note.outcome('read as meant')
}

function envText(random: Random, texts: [SettingName, string][]): string {
  const lines = texts.flatMap(([name, text]) => [
    ...random.pick([[], [''], ['# PORT=1'], ['OTHER_PROGRAM=a#b']]),
    `${random.pick(['', '  ', 'export '])}${name}${random.pick(['=', '=', ' = '])}${text}${random.pick(['', ' ', ' # ours'])}`,
  ])
  return (
    random.pick(['', '\ufeff']) +
    lines.join('\n').replaceAll('\n', random.pick(['\n', '\r\n'])) +
    random.pick(['', '\n'])
  )
}

function readThrough(path: string, text: string): Settings {
  writeFileSync(path, text)
  return parseSettings(mergeEnvironment({}, readEnvFile(path)))
}

export const envFile =
  (path: string): Trial =>
  (random, note) => {
    const { written, texts } = writable(random)
    const text = envText(random, texts)
    note.input(text)
    const hasLineBreak = texts.some(([, value]) => /\n|^".*\\[nr]/.test(value))
    if (hasLineBreak) throws(() => readThrough(path, text), /line \d+: .* (one line|single quotes)/)
    else assertRead(readThrough(path, text), written)
    note.outcome(hasLineBreak ? 'refused for a line break' : 'read as meant')
  }

/** A slip within one line is refused, or leaves the settings of the other lines as they were. */
export const slippedEnvFile =
  (path: string): Trial =>
  (random, note) => {
    const { written, texts } = writable(random)
    const lines = texts.map(([name, text]) => `${name}=${text}`)
    const slipped = mutate(random, 'REDIS_SENTINEL_NAME="the main one"', SLIPS)
    const text = lines.toSpliced(random.between(0, lines.length), 0, slipped).join('\n')
    note.input(text)
    const settings = unlessRefused(
      () => readThrough(path, text),
      (message) => match(message, /, line \d+: |^[A-Z_]+ must /),
    )
    if (settings) assertRead({ ...settings, REDIS_SENTINEL_NAME: DEFAULTS.REDIS_SENTINEL_NAME }, written)
    note.outcome(settings ? 'read' : 'refused')
  }

/** Whatever a setting holds, it gives a sound value, or a sentence that names it and never quotes it. */
export const slippedValue: Trial = (random, note) => {
  const name = random.pick(NAMES)
  const example =
    MAKERS[name]?.(random).text ?? SettingsSchema.properties[name].default ?? someSettings(random)[0]?.[1].text
  const text = mutate(random, example, SLIPS)
  const environment: Environment = { [name]: text }
  note.input(environment)
  const settings = unlessRefused(
    () => parseSettings(mergeEnvironment(environment, {})),
    (message) => {
      for (const line of message.split('\n'))
        match(line, new RegExp(`^(?=.*${name})([A-Z_]+,? (must|needs|may|under)|put) `))
      for (const token of example.match(TOKEN) ?? []) ok(!message.includes(token), `it quotes a token: ${message}`)
    },
  )
  const value = settings?.[name]
  if (typeof value === 'number') ok(Number.isSafeInteger(value) && value >= 0)
  if (Array.isArray(value)) ok(value.length > 0 && value.every(Boolean))
  note.outcome(settings ? 'read' : 'refused')
}
