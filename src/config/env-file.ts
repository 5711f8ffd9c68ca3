import { existsSync, readFileSync } from 'node:fs'
import { parse } from 'dotenv'
import { messageOf, SetupError } from '../support/errors.ts'
import { refuse } from './parse-settings.ts'
import { SettingsSchema } from './settings.ts'

const HASH_IN_UNQUOTED_VALUE = /^[^=]*=(\s*[^\s"'`#][^#]*)?(?<!\s)#/

function readText(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path))
  } catch (error) {
    throw new SetupError(`${path} cannot be read as UTF-8 text: ${messageOf(error)}`)
  }
}

/** dotenv skips a line that it cannot read, and cuts a value at a #, both in silence. */
function misreadingOf(line: string): string | undefined {
  const name = /^\s*(?:(?:export|set)\s+)?(\w+)/i.exec(line)?.[1]?.toUpperCase()
  if (!name || !(name in SettingsSchema.properties)) return undefined
  const value = parse(line)[name]
  if (value === undefined) return `write it as ${name}=value`
  if (HASH_IN_UNQUOTED_VALUE.test(line)) return `put the value of ${name} in quotes, as it holds a #`
  if (/^["'“‘]/.test(value)) return `the value of ${name} needs a straight quote at each end, or none`
  return undefined
}

/** The settings in a file of NAME=value lines; none when there is no such file. */
export function readEnvFile(path: string): Record<string, string> {
  if (!existsSync(path)) return {}
  const text = readText(path)
  const misreadings = text.split(/\r\n?|\n/).map(misreadingOf)
  refuse(misreadings.flatMap((advice, index) => (advice ? `${path}, line ${index + 1}: ${advice}` : [])))
  return parse(text)
}

/** Fills in, from ./.env, what the environment leaves unset or empty. Libraries then see it too. */
export function loadEnvironment(): NodeJS.ProcessEnv {
  for (const [name, value] of Object.entries(readEnvFile('.env')))
    if (!process.env[name]?.trim()) process.env[name] = value
  return process.env
}
