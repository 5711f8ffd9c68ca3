import { Agent, type Dispatcher } from 'undici'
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

export async function postJson<Answer>(origin: string, request: Post): Promise<Answer> {
  return JSON.parse(Buffer.concat(await succeed({ ...request, origin, method: 'POST' })).toString())
}

export function get(url: string): Promise<Buffer[]> {
  const { origin, pathname, search } = new URL(url)
  return succeed({ origin, path: pathname + search, method: 'GET', headers: AUTHORIZATION })
}

export async function getJson<Answer>(url: string): Promise<Answer> {
  return JSON.parse(Buffer.concat(await get(url)).toString())
}

export async function millisecondsOf(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await action()
  return performance.now() - start
}
