import type { IncomingHttpHeaders } from 'node:http'
import { credentialsIn } from '../support/signing/secrets.ts'

const HOP_BY_HOP = new Set([
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
])
/** These are about the way to toolhook, and the way to the platform has its own. */
const OF_THIS_HOP = new Set(['host', 'content-length', 'expect'])
/** These describe the very bytes of a body. */
const OF_THE_BYTES = /^(content-(length|encoding|md5|digest)|(repr-)?digest|etag)$/

function without(headers: IncomingHttpHeaders, isLeftOut: (name: string) => boolean): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !isLeftOut(name)))
}

/** Leaves out what is meant only for one connection. */
export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const named = String(headers.connection ?? '')
    .split(',')
    .map((name) => name.trim().toLowerCase())
  return without(headers, (name) => HOP_BY_HOP.has(name) || named.includes(name))
}

export function forAnotherBody(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return without(headers, (name) => OF_THE_BYTES.test(name))
}

/** From `rawHeaders`, since those that Node and admission give have lost repeats, and the Content-Type. */
export function headersToPassOn(
  rawHeaders: readonly string[],
  isOwnToken: (token: string) => boolean,
): IncomingHttpHeaders {
  const values = new Map<string, string[]>()
  for (let n = 0; n < rawHeaders.length; n += 2) {
    const [name, value] = [(rawHeaders[n] as string).toLowerCase(), rawHeaders[n + 1] as string]
    const isOurs = name === 'authorization' && isOwnToken(credentialsIn(value, 'bearer') ?? value)
    if (!isOurs && !OF_THIS_HOP.has(name)) values.getOrInsertComputed(name, () => []).push(value)
  }
  return endToEnd(Object.fromEntries(values.entries().map(([name, all]) => [name, all.length > 1 ? all : all[0]])))
}
