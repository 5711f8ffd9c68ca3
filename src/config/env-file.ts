import { existsSync, readFileSync } from 'node:fs'
import { parse } from 'dotenv'
import { messageOf, SetupError } from '../support/errors.ts'
import { type Environment, refuse } from './parse-settings.ts'
import { textOf } from './readers.ts'
import { SettingsSchema } from './settings.ts'

const HASH_IN_UNQUOTED_VALUE = /^[^=]*=(\s*[^\s"'`#][^#]*)?(?<!\s)#/
const QUOTED_BEFORE_COMMENT = /^\s*("[^"]*"|'[^']*')\s*#/
const CREDENTIAL = /SECRET|TOKEN|PASSWORD|API_KEY/

function isOurs(name: string): boolean {
  return name in SettingsSchema.properties || name.startsWith('OTEL_')
}

function readText(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path))
  } catch (error) {
    throw new SetupError(`${path} cannot be read as UTF-8 text: ${messageOf(error)}`)
  }
}

/** dotenv skips a line that it cannot read, cuts a value at a #, and expands \n in double quotes, all in silence. */
function misreadingOf(line: string): string | undefined {
  const name = /^\s*(?:(?:export|set)\s+)?(\w+)/i.exec(line)?.[1]?.toUpperCase()
  if (!name || !isOurs(name)) return undefined
  const values = parse(line)
  const value = values[name] ?? (name.endsWith('_PROXY') ? values[name.toLowerCase()] : undefined)
  if (value === undefined) return `write it as ${name}=value`
  if (HASH_IN_UNQUOTED_VALUE.test(line)) return `put the value of ${name} in quotes, as it holds a #`
  if (/^["'“‘]/.test(value)) return `the value of ${name} needs a straight quote at each end, or none, and one line`
  if (/[\r\n]/.test(value)) return `put the value of ${name} in single quotes, as it holds \\n or \\r`
  return undefined
}

/** After a line that ends in a colon or leaves a quote open, dotenv takes what follows for that line's value. */
function swallowed(lines: readonly string[], settings: Record<string, string>): string[] {
  const meant = new Map(
    lines.flatMap((line, index) => Object.entries(parse(line)).map(([name, value]) => [name, { value, index }])),
  )
  return [...meant].flatMap(([name, { value, index }]) =>
    isOurs(name) && settings[name] !== value ? `line ${index + 1}: ${name} runs together with a line beside it` : [],
  )
}

/** The settings in a file of NAME=value lines; none when there is no such file. */
export function readEnvFile(path: string): Record<string, string> {
  if (!existsSync(path)) return {}
  const text = readText(path)
  const lines = text.split(/\r\n?|\n/)
  const misreadings = lines.map(misreadingOf)
  refuse(misreadings.flatMap((advice, index) => (advice ? `${path}, line ${index + 1}: ${advice}` : [])))
  const settings = parse(text)
  refuse(swallowed(lines, settings).map((fault) => `${path}, ${fault}`))
  return settings
}

/** `docker run --env-file`, kubectl and Compose's raw format pass on all that follows the `=`, a comment included. */
function withoutComment(name: string, value: string): string {
  const [, quoted] = QUOTED_BEFORE_COMMENT.exec(value) ?? []
  if (quoted !== undefined) return quoted
  const start = /^\s*(["']).*\1\s*$/s.test(value) ? -1 : value.search(/\s#/)
  if (start === -1) return value
  if (CREDENTIAL.test(name)) refuse([`put the value of ${name} in quotes, as what follows its # may be a comment`])
  return value.slice(0, start)
}

/** The process's own variables win over the file's, unless they are empty. */
export function mergeEnvironment(variables: Environment, file: Record<string, string>): Environment {
  const merged: Record<string, string | undefined> = { ...file }
  for (const [name, given = ''] of Object.entries(variables)) {
    const value = isOurs(name) && given !== file[name] ? withoutComment(name, given) : given
    // The exporter reads its variables itself, and would keep their quotes.
    if (textOf(value)) merged[name] = name.startsWith('OTEL_') ? textOf(value) : value
    else merged[name] ??= ''
  }
  return merged
}

/** The environment with ./.env beneath it. Libraries then see the same. */
export function loadEnvironment(): Environment {
  return Object.assign(process.env, mergeEnvironment(process.env, readEnvFile('.env')))
}
