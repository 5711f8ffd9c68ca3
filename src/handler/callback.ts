import { setTimeout as sleep } from 'node:timers/promises'
import { isTransient } from '../support/outgoing/statuses.ts'
import { MINUTE, SECOND } from '../support/units.ts'
import { FAILED, type Reply, replyWith, ToolError } from './reply.ts'
import type { Callback } from './tool.ts'

export interface SendResultOptions {
  /** toolhook's address, as the handler reaches it. */
  readonly url: string | URL
  readonly callback: Callback
  /** Ends the retries. By default they last 5 minutes, the platform's usual wait for a result. */
  readonly signal?: AbortSignal
}

const FIRST_DELAY_MS = SECOND / 4
const LONGEST_DELAY_MS = 10 * SECOND
const EMPTY_RESULT = { headers: FAILED, body: null }

async function deliver({ headers, body }: Omit<Reply, 'status'>, options: SendResultOptions): Promise<boolean> {
  const { url, callback, signal = AbortSignal.timeout(5 * MINUTE) } = options
  const target = new URL(String(url).replace(/\/?$/, () => callback.path))
  const request = { method: 'POST', headers: { ...headers, authorization: `Bearer ${callback.token}` }, body, signal }
  // A redirect would turn the POST into a GET, whose 200 says nothing.
  const post = async (): Promise<{ status: number; text: string }> => {
    const response = await fetch(target, { ...request, redirect: 'manual' })
    return { status: response.status, text: await response.text() }
  }

  // Repeating it is harmless, as the first result stands.
  for (let delay = FIRST_DELAY_MS; ; delay = Math.min(2 * delay, LONGEST_DELAY_MS)) {
    const answer = await post().catch((cause: unknown) => ({ status: undefined, cause }))
    if (answer.status === 200 || answer.status === 202 || answer.status === 410) return answer.status !== 410
    if (answer.status !== undefined && !isTransient(answer.status))
      throw new Error(`toolhook refused the result with ${answer.status}: ${answer.text}`)
    await sleep(delay, undefined, { signal }).catch(() => {
      const cause = answer.status === undefined ? answer.cause : answer.text
      throw new Error(`toolhook did not take the result in time, at ${target.origin}`, { cause })
    })
  }
}

/**
 * Gives a deferred call its result, which may be a promise. It ends as `run` does: the model reads a `ToolError`,
 * while any other error fails the call without a word, and is then thrown here.
 * True means that toolhook has the result. False means that the call had ended, or had another.
 */
export async function sendResult(result: unknown, options: SendResultOptions): Promise<boolean> {
  let reply: Reply
  try {
    reply = replyWith(await result)
  } catch (error) {
    if (error instanceof ToolError) return deliver(replyWith(error), options)
    await deliver(EMPTY_RESULT, options).catch((failure: unknown) => {
      throw new AggregateError([error, failure], 'The tool failed, and toolhook could not be told')
    })
    throw error
  }
  return deliver(reply, options)
}
