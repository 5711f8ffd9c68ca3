// On node:http, because fetch and undici take longer to load than a command takes to run.
import { request as httpRequest, type IncomingMessage } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { text as readText } from 'node:stream/consumers'
import type { Settings } from '../../config/settings.ts'
import type { ErrorAnswer } from '../../server/responses.ts'
import { type ErrorCode, messageOf } from '../../support/errors.ts'
import { isJson, isRecord } from '../../support/json/values.ts'
import { SECOND } from '../../support/units.ts'
import { Failure } from './failure.ts'
import { localUrl, tokenForReading, tokenForWriting } from './local-settings.ts'
import type { Headers, Query } from './options.ts'

export interface Request {
  readonly method?: 'POST'
  readonly query?: Query
  readonly headers?: Headers
  readonly body?: Buffer
  /** Every POST does. */
  readonly needsWriteToken?: true
  /** How long the service may stay silent. */
  readonly patienceMs?: number
}

/** Three of a stream's heartbeats. */
export const PATIENCE_MS = 45 * SECOND

const ADVICE: Partial<Record<ErrorCode, string>> = {
  unauthorized: "Set API_TOKEN to the service's token.",
  forbidden: 'This command needs API_TOKEN.',
  invalid_signature: "WEBHOOK_SECRET and WEBHOOK_SCHEME must be the service's.",
  invalid_event: 'It is in quarantine; toolhook inspect shows how it was read.',
}

function kindOf(status: number, code: string | undefined): Failure['kind'] {
  if (status === 401 || status === 403) return 'unauthorized'
  if (status >= 502 && status <= 504) return 'unavailable'
  return code === 'invalid_request' ? 'usage' : 'failed'
}

export class Client {
  readonly #settings: Settings
  /** The base URL, fit to print: it has no password. */
  readonly address: string
  readonly #base: URL

  constructor(settings: Settings, url: URL = localUrl(settings)) {
    this.#settings = settings
    this.#base = new URL(url)
    this.#base.pathname = url.pathname.replace(/\/*$/, '/')
    this.address = url.origin + this.#base.pathname
  }

  /** The JSON text of an API route's answer. One that lacks `member` came from some other server. */
  async json(path: string, member: string, request: Request = {}): Promise<string> {
    return this.#jsonOf(await this.#send(path, this.#withToken(request)), member)
  }

  async deliver(body: Buffer, headers: Headers): Promise<string> {
    return this.#jsonOf(await this.#send('webhooks', { method: 'POST', headers, body }), 'outcome', 'outcomes')
  }

  async stream(path: string, request: Request): Promise<IncomingMessage> {
    return (await this.download(path, 'text/event-stream', request)).setEncoding('utf8')
  }

  /** An answer that is read as it comes. */
  async download(path: string, contentType: string, request: Request): Promise<IncomingMessage> {
    const response = await this.#send(path, this.#withToken(request))
    if (response.headers['content-type']?.startsWith(contentType)) return response
    response.destroy()
    throw this.#stranger(response)
  }

  /** Not as Authorization, which a password in the URL takes, for a proxy in between. */
  #withToken(request: Request): Request {
    const token = (request.method === 'POST' || request.needsWriteToken ? tokenForWriting : tokenForReading)(
      this.#settings,
    )
    return { ...request, headers: { ...request.headers, 'x-api-key': token } }
  }

  async #send(
    path: string,
    { query = {}, patienceMs = PATIENCE_MS, body, ...rest }: Request,
  ): Promise<IncomingMessage> {
    const url = new URL(path, this.#base)
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`)
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, { ...rest, agent: false }, resolve)
      sent.setTimeout(patienceMs, () => sent.destroy(new Error(`silent for ${patienceMs / SECOND} s`)))
      sent.on('error', (error) => reject(this.#unreachable(error))).end(body)
    })
    if (response.statusCode === 200) return response
    throw await this.#refusal(response)
  }

  async #jsonOf(response: IncomingMessage, ...members: string[]): Promise<string> {
    const text = await readText(response).catch((error: unknown) => Promise.reject(this.#unreachable(error)))
    const answer: unknown = isJson(text) && JSON.parse(text)
    if (isRecord(answer) && members.some((member) => member in answer)) return text
    throw this.#stranger(response)
  }

  async #refusal(response: IncomingMessage): Promise<Failure> {
    const answer: Partial<ErrorAnswer> = JSON.parse(await this.#jsonOf(response, 'error'))
    if (!answer.error?.code) return this.#stranger(response)
    const { code, message } = answer.error
    const advice = ADVICE[code as ErrorCode] ?? ''
    return new Failure(kindOf(Number(response.statusCode), code), `${code}: ${message}. ${advice}`.trimEnd())
  }

  #unreachable(error: unknown): Failure {
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error)
    return new Failure('unavailable', `${this.address} did not answer (${cause}). Start toolhook serve, or pass --url.`)
  }

  #stranger({ statusCode = 0 }: IncomingMessage): Failure {
    return new Failure(
      kindOf(statusCode, undefined),
      `${this.address} answered ${statusCode}, but not as toolhook does.`,
    )
  }
}
