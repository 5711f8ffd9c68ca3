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
  signal?: AbortSignal
  token?: string | null
}

const REFUSALS: Record<number, string> = {
  401: 'toolhook does not accept that token.',
  403: 'Your token is read-only. To do this, sign in with API_TOKEN instead of API_READ_TOKEN.',
}

function unreachable(): never {
  throw new ApiError(0, 'toolhook does not answer. Check that it is running, and your connection.')
}

/** `path` is relative, so that the console works behind a path prefix. */
export async function request(path: string, options: RequestOptions = {}): Promise<Response> {
  const { token = session.value.token, ...init } = options
  const refuse = (status: number, message: string): never => {
    if (status === 401 && token === session.value.token) signOut(message)
    throw new ApiError(status, message)
  }
  // fetch fails on such a header just as it does when nothing answers.
  if (/[^ -~]/.test(token ?? '')) refuse(401, 'That holds a character that no token has. Copy it again.')
  const headers = { authorization: `Bearer ${token}` }
  const response = await fetch(path, { ...init, headers, cache: 'no-store' }).catch(unreachable)
  return response.ok ? response : refuse(response.status, REFUSALS[response.status] ?? (await causeOf(response)))
}

export async function requestJson<Answer>(path: string, options?: RequestOptions): Promise<Answer> {
  const response = await request(path, options)
  const text = await response.text().catch(unreachable)
  if (!isJson(text)) throw new ApiError(response.status, 'Something other than toolhook answered. Reload the page.')
  return parseKeeping(USER_JSON, text) as Answer
}

/** A proxy in between answers with pages of its own. */
async function causeOf(response: Response): Promise<string> {
  const text = await response.text().catch(unreachable)
  const answer: Partial<ErrorAnswer> | null = isJson(text) ? JSON.parse(text) : null
  return answer?.error?.message ?? `The server answered ${response.status}.`
}
