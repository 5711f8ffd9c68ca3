// Posts over kept-alive connections, through undici's lowest level, which makes no streams.
import { Pool } from 'undici'
import { SUBMIT_PATH } from './common.ts'

const SUBMIT_HEADERS = { 'content-type': 'application/json', 'x-api-key': String(process.env.UPSTREAM_API_KEY) }
const upstream = new Pool(String(process.env.UPSTREAM_URL))

/** Gives the body of a 200, and fails on any other answer. */
export function post(path: string, headers: Record<string, string>, body: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    upstream.dispatch(
      { method: 'POST', path, headers, body },
      {
        onRequestStart: () => {},
        onResponseStart: (controller, status) => {
          if (status !== 200) controller.abort(new Error(`${path} answered ${status}`))
        },
        onResponseData: (_controller, chunk) => chunks.push(chunk),
        onResponseEnd: () => resolve(Buffer.concat(chunks).toString()),
        onResponseError: (_controller, error) => reject(error),
      },
    )
  })
}

export async function submit(body: string): Promise<void> {
  await post(SUBMIT_PATH, SUBMIT_HEADERS, body)
}
