import { memoryLimit } from '../config/memory-limit.ts'
import type { Tool } from '../config/tools.ts'
import type { Job } from '../jobs/job.ts'
import type { Answer, NoAnswer } from '../support/outgoing/answer.ts'
import { headerOf } from '../support/outgoing/answer.ts'
import { AnswerBudget } from '../support/outgoing/answer-budget.ts'
import type { SignedPoster } from '../support/signing/signed-poster.ts'

export interface HandlerOptions {
  readonly poster: SignedPoster
  readonly maxAnswerBytes: number
}

/** What a handler is sent. `id` and `payload` are those of the run's job, and give its `webhook-id`. */
export interface HandlerRequest {
  readonly job: Pick<Job, 'id' | 'payload'>
  /** The call, as the API shows it. */
  readonly callJson: string
  readonly callback: { readonly path: string; readonly token: string }
  readonly traceparent?: string | undefined
  readonly signal?: AbortSignal
  readonly mayLeave?: () => boolean
}

const MOST_REDIRECTS = 3
/** An answer is held several times over until it is stored: as bytes, as text, parsed, and in its result. */
const ANSWERS_SHARE_OF_MEMORY = 1 / 32

/** Only these two promise that the tool has not run. Another origin must not get the arguments or the token. */
function redirectOf(answer: Answer | NoAnswer, from: URL): URL | undefined {
  const location = (answer.status === 307 || answer.status === 308) && headerOf(answer, 'location')
  const to = location ? URL.parse(location, from.href) : null
  return to?.origin === from.origin
    ? Object.assign(to, { username: from.username, password: from.password })
    : undefined
}

export class HandlerClient {
  readonly #options: HandlerOptions
  readonly #budget = new AnswerBudget(memoryLimit() * ANSWERS_SHARE_OF_MEMORY)

  constructor(options: HandlerOptions) {
    this.#options = options
  }

  /** One attempt. The caller gives back the answer's share once it is done with the body. */
  async ask(
    tool: Tool,
    { job, callJson, callback, traceparent, signal, mayLeave }: HandlerRequest,
  ): Promise<Answer | NoAnswer> {
    const { poster, maxAnswerBytes } = this.#options
    const post = {
      body: `{"call":${callJson},"callback":${JSON.stringify(callback)}}`,
      headers: traceparent ? { traceparent } : undefined,
      timeoutMs: tool.timeoutMs,
      isUnrepeatable: !tool.idempotent,
      budget: this.#budget,
      maxAnswerBytes,
      signal,
      mayLeave,
    }
    for (let [url, redirects] = [tool.url, 0]; ; redirects++) {
      const answer = await poster.post(job, { ...post, url })
      const next = redirects < MOST_REDIRECTS && redirectOf(answer, url)
      if (!next || answer.status === undefined) return answer
      answer.share?.[Symbol.dispose]()
      url = next
    }
  }
}
