import type { ErrorAnswer } from '../../server/responses.ts'
import { isJson } from '../../support/json/values.ts'
import { parseKeeping } from '../json/parse-keeping.ts'
import { session, signOut } from '../state/session.ts'
import { USER_JSON } from './types.ts'

/** Its message is ready to show. The status is 0 when there was no answer. */
export class ApiError extends Error {
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}

interface RequestOptions {
  method?: 'POST' | 'DELETE'
  json?: object
  signal?: AbortSignal
  token?: string | null
}

const READ_TIMEOUT_MS = 20_000
const UNKNOWN_TOKEN = 'toolhook does not accept that token.'
const FOREIGN_TOKEN =
  'That token does not open the console: METRICS_TOKEN opens only /metrics, and UPSTREAM_API_KEY only the platform’s routes.'

function unreachable(): never {
  throw new ApiError(0, 'toolhook does not answer. Check that it is running, and your connection.')
}

/** `path` is relative, so that the console works behind a path prefix. */
export async function request(path: string, options: RequestOptions = {}): Promise<Response> {
  const { token = session.value.token, json, ...init } = options
  const refuseToken = (status: number, message: string): never => {
    if (token === session.value.token) signOut(message)
    throw new ApiError(status, message)
  }
  // fetch fails on such a header just as it does when nothing answers.
  if (/[^ -~]/.test(token ?? '')) refuseToken(401, 'That holds a character that no token has. Copy it again.')
  const headers = { authorization: `Bearer ${token}`, ...(json && { 'content-type': 'application/json' }) }
  const body = json && JSON.stringify(json)
  const response = await fetch(path, { ...init, headers, body, cache: 'no-store' }).catch(unreachable)
  if (response.ok) return response
  const { code, message } = await errorIn(response)
  if (response.status === 401) refuseToken(401, UNKNOWN_TOKEN)
  if (code === 'forbidden' && path === 'v1/me') refuseToken(403, FOREIGN_TOKEN)
  throw new ApiError(response.status, message)
}

export async function requestJson<Answer>(path: string, options?: RequestOptions): Promise<Answer> {
  const response = await request(path, options)
  const text = await response.text().catch(unreachable)
  if (!isJson(text)) throw new ApiError(response.status, 'Something other than toolhook answered. Reload the page.')
  return parseKeeping(USER_JSON, text) as Answer
}

export function readJson<Answer>(path: string, signal: AbortSignal): Promise<Answer> {
  return requestJson(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(READ_TIMEOUT_MS)]) })
}

/** A proxy in between answers with pages of its own. */
async function errorIn(response: Response): Promise<{ code?: string; message: string }> {
  const text = await response.text().catch(unreachable)
  const answer: Partial<ErrorAnswer> | null = isJson(text) ? JSON.parse(text) : null
  const { code, message = `The server answered ${response.status}` } = answer?.error ?? {}
  return { code, message: message.endsWith('.') ? message : `${message}.` }
}
