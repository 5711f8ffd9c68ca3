import type { IncomingHttpHeaders } from 'node:http'
import type { Dispatcher } from 'undici'
import type { Budget, Share } from '../budget.ts'
import { messageOf } from '../errors.ts'
import type { Answer, NoAnswer } from './answer.ts'
import { encodingOf } from './decompress.ts'

export interface AnswerLimits {
  readonly timeoutMs: number
  readonly maxAnswerBytes: number
  /** Bounds the large answers of many requests together. One that does not fit yet is left unread until it does. */
  readonly budget?: Budget
  readonly signal?: AbortSignal
}

/** An answer may take this much without asking the budget. */
const SMALL_ANSWER_BYTES = 16 * 1024

/** One request, from the dispatcher's side. */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly outcome: Promise<Answer | NoAnswer>
  readonly #resolve: (outcome: Answer | NoAnswer) => void
  readonly #limits: AnswerLimits
  readonly #cancel = (): void => this.#giveUp('broken', 'cancelled')
  readonly #chunks: Buffer[] = []
  #timer: NodeJS.Timeout
  #request: Dispatcher.DispatchController | undefined
  #head: Pick<Answer, 'status' | 'headers'> | undefined
  #reserving: Promise<Share> | undefined
  #share: Share | undefined
  #bytes = 0
  #isOver = false

  constructor(limits: AnswerLimits) {
    const { promise, resolve } = Promise.withResolvers<Answer | NoAnswer>()
    this.outcome = promise
    this.#resolve = resolve
    this.#limits = limits
    this.#timer = this.#startTimer()
    limits.signal?.addEventListener('abort', this.#cancel)
  }

  onRequestStart(request: Dispatcher.DispatchController): void {
    this.#request = request
    if (this.#isOver) request.abort(new Error('too late'))
  }

  onResponseStart(_request: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status >= 200) this.#head = { status, headers }
  }

  onResponseData(request: Dispatcher.DispatchController, chunk: Buffer): void {
    const { budget, maxAnswerBytes } = this.#limits
    this.#chunks.push(chunk)
    this.#bytes += chunk.length
    const headers = this.#head?.headers ?? {}
    const declared = Number(headers['content-length'] ?? Number.NaN)
    if (this.#bytes > maxAnswerBytes || declared > maxAnswerBytes) this.#giveUp('broken', 'too large', 'too large')
    else if (budget && !this.#reserving && (this.#bytes > SMALL_ANSWER_BYTES || encodingOf(headers)))
      this.#reserve(request, budget, encodingOf(headers) ? maxAnswerBytes : declared || maxAnswerBytes)
  }

  onResponseEnd(): void {
    void (this.#reserving ? this.#reserving.then(() => this.#end()) : this.#end())
  }

  onResponseError(_request: unknown, error: NodeJS.ErrnoException): void {
    this.#giveUp('broken', error.code ?? messageOf(error))
  }

  #startTimer(): NodeJS.Timeout {
    const { timeoutMs } = this.#limits
    return setTimeout(() => this.#giveUp('timeout', `no answer in ${timeoutMs} ms`), timeoutMs)
  }

  /** All that it may need at once, or several answers could each wait for the others' room. */
  #reserve(request: Dispatcher.DispatchController, budget: Budget, bytes: number): void {
    // The wait is not the peer's fault, so it does not count against its time.
    clearTimeout(this.#timer)
    request.pause()
    this.#reserving = budget.acquire(bytes)
    void this.#reserving.then((share) => {
      if (this.#isOver) return share[Symbol.dispose]()
      this.#share = share
      this.#timer = this.#startTimer()
      request.resume()
    })
  }

  #end(flaw?: Answer['flaw']): void {
    if (!this.#head || this.#isOver) return
    const body = Buffer.concat(this.#chunks.splice(0), flaw && Math.min(this.#bytes, SMALL_ANSWER_BYTES))
    this.#settle({ ...this.#head, body, flaw, share: this.#share })
  }

  #giveUp(cause: NoAnswer['cause'], reason: string, flaw: Answer['flaw'] = 'cut off'): void {
    if (this.#isOver) return
    if (this.#head) this.#end(flaw)
    else this.#settle({ cause: this.#request ? cause : 'unreachable', reason })
    this.#request?.abort(new Error(reason))
  }

  #settle(outcome: Answer | NoAnswer): void {
    this.#isOver = true
    clearTimeout(this.#timer)
    this.#limits.signal?.removeEventListener('abort', this.#cancel)
    this.#resolve(outcome)
  }
}
