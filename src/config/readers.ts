// Each reader turns a setting's text into its value, or throws the rest of a sentence that starts with its name.
// None quotes the text, which may be a secret.
import { isIP } from 'node:net'
import { SECRET_PREFIX } from '../support/signing/standard-webhooks.ts'
import { parseDuration, parseSize } from '../support/units.ts'

export type Reader<Value> = (text: string) => Value

export interface Pointer {
  readonly path: readonly string[]
}

export type Place = { readonly header: string } | Pointer

export interface Address {
  readonly host: string
  readonly port: number
}

export const MAX_PORT = 65_535
export const MIN_TOKEN_LENGTH = 16
const UNEXPANDED = new RegExp(String.raw`^(${SECRET_PREFIX})?\$(\{.+\}|\(.+\)|[A-Z]+(_[A-Z\d]+)+)$`)
const REFERENCE = /\$(\{.*\}|\(\w+\))/
const SECOND_URL = /[\s,;|]["']?\w+:\/\//

function must(condition: unknown, expectation: string): asserts condition {
  if (!condition) throw new Error(`must be ${expectation}`)
}

/** `docker run --env-file` and `kubectl --from-env-file` pass a value's quotes on. */
export function textOf(value = ''): string {
  return value
    .trim()
    .replace(/^(["'])(.*)\1$/s, '$2')
    .trim()
}

export const anyText: Reader<string> = (text) => text

export const path: Reader<string> = (text) => {
  must(!/^~(\/|$)/.test(text), 'a path without ~, which only a shell expands')
  must(!/^\$\w/.test(text) && !text.includes('://'), 'a path, not a variable or a URL')
  must(!REFERENCE.test(text), 'free of variables, which nothing expands')
  return text
}

export const dataDirectory: Reader<string> = (text) => (/^:memory:$/i.test(text) ? text.toLowerCase() : path(text))

export function matching(pattern: RegExp, expectation: string): Reader<string> {
  return (text) => {
    must(pattern.test(text), expectation)
    return text
  }
}

export function oneOf<const Value extends string>(values: readonly Value[]): Reader<Value> {
  return (text) => {
    const value = values.find((known) => known === text.toLowerCase())
    must(value, `one of ${values.join(', ')}`)
    return value
  }
}

const TRUE = ['true', 'yes', 'on', '1']
const FALSE = ['false', 'no', 'off', '0']

export const flag: Reader<boolean> = (text) => {
  must([...TRUE, ...FALSE].includes(text.toLowerCase()), 'true or false')
  return TRUE.includes(text.toLowerCase())
}

export function integer(min: number, max: number): Reader<number> {
  return (text) => {
    must(/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max, `a whole number from ${min} to ${max}`)
    return Number(text)
  }
}

export const ratio: Reader<number> = (text) => {
  must(Number(text) >= 0 && Number(text) <= 1, 'a number from 0 to 1')
  return Number(text)
}

function quantity(parse: Reader<number | undefined>, kind: string, min: string, max: string): Reader<number> {
  return (text) => {
    const value = parse(text)
    must(value !== undefined, kind)
    must(value >= Number(parse(min)) && value <= Number(parse(max)), `from ${min} to ${max}`)
    return value
  }
}

/** The default maximum is about the longest that a timer can wait. */
export function duration(min = '1ms', max = '24d'): Reader<number> {
  return quantity(parseDuration, 'a duration, such as 500ms, 30s, 10m or 7d', min, max)
}

export function size(min: string, max: string): Reader<number> {
  return quantity(parseSize, 'a size, such as 65536, 512kB or 10MiB', min, max)
}

/** Of a list whose items are each in quotes, only the outermost two have been taken off. YAML gives one on each line. */
const LIST_SEPARATOR = /"\s*,\s*"|'\s*,\s*'|[,\n]/
const JSON_LIST = /^\[\s*(["'])(.*)\1\s*\]$/s

export function listOf<Value>(read: Reader<Value>): Reader<Value[]> {
  return (text) => {
    const items = text
      .replace(JSON_LIST, '$2')
      .split(LIST_SEPARATOR)
      .flatMap((item) => item.trim().replace(/^(["'])(.*)\1$/, '$2') || [])
    must(items.length > 0, 'a list with at least one item')
    return items.map((item) => read(item))
  }
}

export const headerValue = matching(/^[ -~]+$/, 'printable ASCII, on one line')

/** Nothing expands a reference in .env, nor a mistyped one in Kubernetes. As a credential, anyone could guess it. */
export const secret: Reader<string> = (text) => {
  must(!UNEXPANDED.test(text), 'the value itself, not a variable or a command that gives it')
  return text
}

export const token: Reader<string> = (text) => {
  must(secret(text).length >= MIN_TOKEN_LENGTH, `at least ${MIN_TOKEN_LENGTH} characters long`)
  return headerValue(text)
}

export const apiKey: Reader<string> = (text) => headerValue(secret(text))

export const standardSecret = matching(
  new RegExp(`^(${SECRET_PREFIX}|(?!${SECRET_PREFIX}))[\\w+/-]{8,}={0,2}$`),
  `${SECRET_PREFIX} followed by a key in base64`,
)

export const headerName: Reader<string> = (text) =>
  matching(/^[\w!#$%&'*+.^`|~-]+$/, 'the name of a header')(text).toLowerCase()

function isPercentEncoded(text: string): boolean {
  try {
    decodeURIComponent(text)
    return true
  } catch {
    return false
  }
}

export function url(...schemes: string[]): Reader<URL> {
  const starts = schemes.map((scheme) => `${scheme}://`)
  return (text) => {
    must(!SECOND_URL.test(text) && !/\s/.test(text), 'one URL, with no space in it')
    must(!REFERENCE.test(text), 'free of variables, which nothing expands')
    const parsed = URL.parse(text)
    // A bare / or # in a password ends the host early, and then the URL is misread, or cannot be parsed at all.
    const hasBadLogin = parsed
      ? !isPercentEncoded(parsed.username + parsed.password) || parsed.hash.includes('@')
      : /:\/\/.*@/.test(text)
    must(!hasBadLogin, 'a valid URL, whose user and password are percent-encoded')
    must(parsed || !/:\/\/[^/[]*:[^/[]*:/.test(text), 'a URL with one host, and with brackets around an IPv6 address')
    must(!parsed?.hostname.includes(','), 'a URL with one host')
    must(parsed?.hostname && starts.includes(`${parsed.protocol}//`), `a URL that starts with ${starts.join(' or ')}`)
    return parsed
  }
}

export const httpUrl = url('http', 'https')

/** What follows a # is never sent, so the request would go to half an address. */
export const destination: Reader<URL> = (text) => {
  const parsed = httpUrl(text)
  must(!parsed.hash, 'free of a bare #, which is never sent: write %23')
  return parsed
}

export const platformUrl: Reader<URL> = (text) => {
  const parsed = destination(text)
  must(!/\/api\/v1(\/llm(\/.*)?)?\/*$/.test(parsed.pathname), "the platform's base URL, without /api/v1 or a route")
  return parsed
}

/** Other clients read `?ssl=true` and the like. To drop one in silence could send a password in the clear. */
export const redisUrl: Reader<URL> = (text) => {
  const parsed = url('redis', 'rediss')(text)
  must(
    /^(\?family=[046])?$/.test(parsed.search + parsed.hash),
    'free of options other than ?family=0, 4 or 6. For TLS write rediss://, and see the other REDIS_ settings',
  )
  return parsed
}

/** An IPv6 address may have the brackets that it needs in a URL. */
export const host: Reader<string> = (text) => {
  const bare = text.replace(/^\[(.*)\]$/, '$1')
  must(isIP(bare) || /^[\w.-]+$/.test(bare), "a host's name or address, with no scheme or port")
  return bare
}

export const address: Reader<Address> = (text) => {
  const [, name, port] = /^(\[.+\]|[\w.-]+):(\d{1,5})$/.exec(text) ?? []
  must(
    name && Number(port) > 0 && Number(port) <= MAX_PORT,
    'a list of host:port, with brackets around an IPv6 address',
  )
  return { host: host(name), port: Number(port) }
}

export const pointer: Reader<Pointer> = (text) => {
  must(/^(\/([^~/]|~[01])*)+$/.test(text), 'a JSON Pointer, such as /meta/thread')
  const segments = text.split('/').slice(1)
  return { path: segments.map((segment) => segment.replaceAll('~1', '/').replaceAll('~0', '~')) }
}

export const place: Reader<Place> = (text) => {
  const [, header] = /^header\s*:\s*(.*)$/i.exec(text) ?? []
  must(header !== undefined || text.startsWith('/'), 'a JSON Pointer, such as /meta/thread, or header:<name>')
  return header === undefined ? pointer(text) : { header: headerName(header) }
}

export const APPROVAL_PLACEHOLDERS = ['conversationKey', 'runId', 'userId', 'toolCallId', 'toolName', 'key'] as const

export const approvalTemplate: Reader<string> = (text) => {
  const rest = APPROVAL_PLACEHOLDERS.reduce((left, name) => left.replaceAll(`{${name}}`, 'x'), text)
  must(!REFERENCE.test(text), 'free of a $ before a placeholder')
  must(!SECOND_URL.test(text), 'one URL')
  must(!/[{}]/.test(rest), `free of placeholders other than {${APPROVAL_PLACEHOLDERS.join('}, {')}}`)
  must(/^https?:\/\/[^/?#{\s<>|]+([/?#][^\s<>|]*)?$/i.test(text), 'an http(s) URL with placeholders after the host')
  return text
}

export const toolName = matching(/^([^*]+\*?|\*)$/, "a tool's name, with * only at its end")

export const toolHandlers: Reader<Map<string, URL>> = (text) => {
  const handlers = new Map<string, URL>()
  for (const item of listOf(anyText)(text)) {
    const [, name, target = ''] = /^([^=]+?)\s*=\s*(.+)$/.exec(item) ?? []
    must(name && !handlers.has(name), 'a list of tool=URL that names each tool once')
    must(!/\s/.test(target), 'a list of tool=URL, separated by commas')
    handlers.set(toolName(name), httpUrl(target))
  }
  return handlers
}

export interface Operator {
  readonly name: string
  readonly token: string
}

/** The names that audit lines and decisions give to toolhook's other tokens. */
const RESERVED_NAMES = ['api', 'reader']

export const operator: Reader<Operator> = (text) => {
  const [, name, value] = /^([\p{L}\p{N}][\p{L}\p{N} .@_'-]{0,63}?)\s*=\s*([^=].*)$/u.exec(text) ?? []
  must(
    name && value && !RESERVED_NAMES.includes(name),
    `a list of name=token, with names other than ${RESERVED_NAMES.join(' and ')}`,
  )
  return { name, token: token(value) }
}

/** Without its last slash. */
export const publicUrl: Reader<string> = (text) => {
  const { origin, pathname, href } = httpUrl(text)
  must(href === origin + pathname, 'an address with no login, query or #')
  return href.replace(/\/+$/, '')
}

/** Most programs take a proxy without its scheme. */
export const proxyUrl: Reader<URL> = (text) =>
  url('http', 'https', 'socks5')(text.includes('://') ? text : `http://${text}`)

/** A path or a pattern would match no key, and so mask nothing. */
export const keyName = matching(
  /^(?=.*[^_-])[^.*/\\;\s"'[\]]+$/,
  'a list of whole keys, separated by commas, with no path or pattern',
)
