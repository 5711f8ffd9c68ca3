import { Agent, type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici'
import { VERSION } from '../version.ts'
import type { Answer, NoAnswer } from './answer.ts'
import { decompressed } from './decompress.ts'
import { directHosts } from './direct-hosts.ts'
import type { ExchangeLimits } from './exchange.ts'
import { Exchange } from './exchange.ts'

export interface Post extends ExchangeLimits {
  readonly url: URL
  readonly headers: Record<string, string>
  readonly body: string
  /** Whether it must not be repeated, and so must not meet a connection that the peer is closing for being idle. */
  readonly isUnrepeatable?: boolean
}

export interface Proxies {
  readonly HTTP_PROXY?: URL
  readonly HTTPS_PROXY?: URL
  readonly NO_PROXY?: string
}

export const USER_AGENT = `toolhook/${VERSION}`

const HEADERS = {
  'user-agent': USER_AGENT,
  'content-type': 'application/json',
  accept: 'application/json, text/plain;q=0.9, */*;q=0.1',
  'accept-encoding': 'identity',
}
/** Over HTTP/2, requests share a connection, and one drop would leave it unknown of each whether it arrived. */
const CONNECTIONS = { allowH2: false, headersTimeout: 0, bodyTimeout: 0 }
/** Under half a second. gunicorn closes an idle connection after two, without saying that it will. */
const BRIEFLY_IDLE = { ...CONNECTIONS, keepAliveTimeout: 400, keepAliveMaxTimeout: 400 }

export function basicAuthorization({ username, password }: URL): Record<string, string> | undefined {
  if (!username && !password) return undefined
  const credentials = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`
  return { authorization: `Basic ${Buffer.from(credentials).toString('base64')}` }
}

class Connections {
  readonly #direct: Dispatcher
  readonly #proxied: Dispatcher
  readonly #isDirect: (hostname: string) => boolean

  constructor(options: Agent.Options, { HTTP_PROXY, HTTPS_PROXY, NO_PROXY = '' }: Proxies) {
    this.#direct = new Agent(options)
    const proxies = { httpProxy: HTTP_PROXY?.href ?? '', httpsProxy: HTTPS_PROXY?.href ?? '', noProxy: NO_PROXY }
    // undici gives its options to tunnels, but not to the connections that carry http:// requests to a proxy.
    const factory = (origin: string | URL, given: object): Pool => new Pool(origin, { ...options, ...given })
    this.#proxied =
      HTTP_PROXY || HTTPS_PROXY ? new EnvHttpProxyAgent({ ...options, ...proxies, factory }) : this.#direct
    this.#isDirect = this.#proxied === this.#direct ? () => true : directHosts(NO_PROXY)
  }

  to({ hostname }: URL): Dispatcher {
    return this.#isDirect(hostname) ? this.#direct : this.#proxied
  }

  close(): Promise<unknown> {
    return Promise.all([this.#direct.destroy(), this.#proxied.destroy()])
  }
}

/** Makes every request that leaves toolhook. It repeats none, and follows no redirect. */
export class HttpClient {
  readonly #usual: Connections
  readonly #brieflyIdle: Connections

  constructor(proxies: Proxies = {}) {
    this.#usual = new Connections(CONNECTIONS, proxies)
    this.#brieflyIdle = new Connections(BRIEFLY_IDLE, proxies)
  }

  dispatcherFor(url: URL, isUnrepeatable = false): Dispatcher {
    return (isUnrepeatable ? this.#brieflyIdle : this.#usual).to(url)
  }

  async post(post: Post): Promise<Answer | NoAnswer> {
    const { url, body } = post
    const headers = { ...HEADERS, ...basicAuthorization(url), ...post.headers }
    const exchange = new Exchange(post)
    this.dispatcherFor(url, post.isUnrepeatable).dispatch(
      { origin: url.origin, path: url.pathname + url.search, method: 'POST', headers, body },
      exchange,
    )
    const outcome = await exchange.outcome
    return outcome.status === undefined ? outcome : decompressed(outcome, post.maxAnswerBytes)
  }

  async close(): Promise<void> {
    await Promise.all([this.#usual.close(), this.#brieflyIdle.close()])
  }
}
