import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { Agent, type Dispatcher, request } from 'undici'
import type { CallPage, CallView } from '../../src/calls/schemas.ts'
import { AUTHORIZATION, type Post } from '../traffic/requests.ts'
import { CONNECTIONS } from './wrk.ts'

// Without a bound, a short stall sets off a storm of new connections that outlasts it. Time spent queued here counts.
const dispatcher = new Agent({ connections: CONNECTIONS })

/** Through undici's lowest level, which makes no streams: the generator shares the cores with what it measures. */
function succeed(options: Dispatcher.DispatchOptions): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let status = 0
    dispatcher.dispatch(options, {
      onRequestStart: () => {},
      onResponseStart: (_controller, statusCode) => {
        status = statusCode
      },
      onResponseData: (_controller, chunk) => chunks.push(chunk),
      onResponseEnd: () => {
        if (status < 300) resolve(chunks)
        else reject(new Error(`${options.path} answered ${status}: ${Buffer.concat(chunks)}`))
      },
      onResponseError: (_controller, error) => reject(error),
    })
  })
}

export async function post(origin: string, { path, headers, body }: Post): Promise<void> {
  await succeed({ origin, path, method: 'POST', headers, body })
}

export async function postJson<Answer>(origin: string, sent: Post): Promise<Answer> {
  return JSON.parse(Buffer.concat(await succeed({ ...sent, origin, method: 'POST' })).toString())
}

export function get(url: string): Promise<Buffer[]> {
  const { origin, pathname, search } = new URL(url)
  return succeed({ origin, path: pathname + search, method: 'GET', headers: AUTHORIZATION })
}

export async function getJson<Answer>(url: string): Promise<Answer> {
  return JSON.parse(Buffer.concat(await get(url)).toString())
}

/** The pages of `/v1/calls`, to the last. */
export async function* getPages(origin: string, filters: Record<string, string>): AsyncIterable<CallView[]> {
  const query = new URLSearchParams(filters)
  for (;;) {
    const { calls, nextCursor } = await getJson<CallPage>(`${origin}/v1/calls?${query}`)
    yield calls
    if (nextCursor === null) return
    query.set('cursor', nextCursor)
  }
}

/** For an answer that is too large to gather. */
export async function download(url: string): Promise<Readable> {
  const { statusCode, body } = await request(url, { headers: AUTHORIZATION, dispatcher })
  if (statusCode !== 200) throw new Error(`${url} answered ${statusCode}: ${await body.text()}`)
  return body
}

export async function* jsonLinesOf<Line>(input: Readable): AsyncIterable<Line> {
  for await (const line of createInterface({ input })) yield JSON.parse(line)
}

export async function* getJsonLines<Line>(url: string): AsyncIterable<Line> {
  yield* jsonLinesOf<Line>(await download(url))
}

export async function millisecondsOf(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await action()
  return performance.now() - start
}
