import { attempt, decodeBody, type Parsed, parseJson, Unreadable } from '../support/json/parse.ts'
import { childrenOf, spanAt, textOf } from '../support/json/scan.ts'
import { EMPTY_OBJECT, isEmptyObject, isRecord } from '../support/json/values.ts'
import { type Answer, describeOutcome, type NoAnswer, type Poster } from '../support/outgoing/post.ts'
import { isSuccess } from '../support/outgoing/statuses.ts'
import { Field } from './protobuf-json.ts'
import { LIST_PENDING_PATH, SUBMIT_PATH, SUBMIT_SYNC_PATH } from './wire.ts'

export interface PlatformOptions {
  readonly url: URL
  readonly apiKey: string
  readonly timeoutMs: number
  readonly syncTimeoutMs: number
}

export interface PendingTool {
  readonly id: unknown
  readonly name: unknown
  /** Null when it names none. */
  readonly argumentsJson: string | null
}

export type PendingTools =
  | { readonly kind: 'listed'; readonly tools: readonly PendingTool[] }
  | { readonly kind: 'unsupported' }
  | { readonly kind: 'failed'; readonly reason: string }

const MAX_ANSWER_BYTES = 64 * 2 ** 20
const TOOL_CALLS = new Field('toolCalls')
const ARGUMENTS = new Field('argumentsJson')

function readPendingTools({ text, value }: Parsed): PendingTool[] {
  if (!isRecord(value)) throw new Unreadable('the listing is not an object')
  const key = TOOL_CALLS.keyIn(value)
  if (key === undefined) return []
  const tools = value[key]
  if (!Array.isArray(tools) || !tools.every(isRecord)) throw new Unreadable('toolCalls is not a list of objects')
  return childrenOf(text, [key]).map(([index, toolText]) => {
    const tool = tools[Number(index)] ?? {}
    const argumentsKey = ARGUMENTS.keyIn(tool)
    const span = argumentsKey && isRecord(tool[argumentsKey]) && spanAt(toolText, [argumentsKey])
    const argumentsJson = span ? textOf(toolText, span) : EMPTY_OBJECT
    return { id: tool.id, name: tool.name, argumentsJson: isEmptyObject(argumentsJson) ? null : argumentsJson }
  })
}

/** A user's id as a header value: its UTF-8 bytes, or null where a header cannot carry it. */
export function asHeaderValue(userId: string | null): string | null {
  return userId === null || /\p{Cc}/u.test(userId) ? null : Buffer.from(userId).toString('latin1')
}

function under(base: URL, path: string): URL {
  const url = new URL(base)
  url.pathname = url.pathname.replace(/\/+$/, '') + path
  return url
}

export class PlatformClient {
  readonly #poster: Poster
  readonly #options: PlatformOptions
  readonly #submitUrl: URL
  readonly #syncUrl: URL
  readonly #listUrl: URL

  constructor(poster: Poster, options: PlatformOptions) {
    this.#poster = poster
    this.#options = options
    this.#submitUrl = under(options.url, SUBMIT_PATH)
    this.#syncUrl = under(options.url, SUBMIT_SYNC_PATH)
    this.#listUrl = under(options.url, LIST_PENDING_PATH)
  }

  submit(body: string, onBehalfOf: string | null): Promise<Answer | NoAnswer> {
    return this.#post(this.#submitUrl, body, onBehalfOf, this.#options.timeoutMs)
  }

  submitAndWait(body: string, onBehalfOf: string | null): Promise<Answer | NoAnswer> {
    return this.#post(this.#syncUrl, body, onBehalfOf, this.#options.syncTimeoutMs)
  }

  async listPending(conversationKey: string | null, onBehalfOf: string | null): Promise<PendingTools> {
    const request = JSON.stringify({ conversationKey })
    const answer = await this.#post(this.#listUrl, request, onBehalfOf, this.#options.timeoutMs)
    if (answer.status === 404 || answer.status === 501) return { kind: 'unsupported' }
    if (answer.status === undefined || !isSuccess(answer.status))
      return { kind: 'failed', reason: describeOutcome('the platform', answer) }
    const { body } = answer
    const tools = body && attempt(() => readPendingTools(parseJson(decodeBody(body))))
    return Array.isArray(tools) ? { kind: 'listed', tools } : { kind: 'failed', reason: 'an unreadable answer' }
  }

  #post(url: URL, body: string, onBehalfOf: string | null, timeoutMs: number): Promise<Answer | NoAnswer> {
    const headers: Record<string, string> = { 'x-api-key': this.#options.apiKey }
    if (onBehalfOf) headers['x-on-behalf-of'] = onBehalfOf
    return this.#poster.post({ url, headers, body, timeoutMs, maxAnswerBytes: MAX_ANSWER_BYTES })
  }
}
