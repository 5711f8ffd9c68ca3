import type { IncomingHttpHeaders } from 'node:http'
import { type Dispatcher, errors } from 'undici'
import type { Answer, NoAnswer } from './answer.ts'
import { type AnswerBudget, type AnswerShare, SMALL_ANSWER_BYTES } from './answer-budget.ts'

export interface ExchangeLimits {
  readonly timeoutMs: number
  readonly maxAnswerBytes: number
  /** Bounds the answers of many requests together. One that does not fit is left unread until it does. */
  readonly budget?: AnswerBudget
  readonly signal?: AbortSignal
  /** Asked just before the request is written. A process that was paused may have lost the right to make it. */
  readonly mayLeave?: () => boolean
}

/** A system's code says more than its message, and undici's less. */
function reasonOf({ code, message }: NodeJS.ErrnoException): string {
  return code && !code.startsWith('UND_') ? code : message
}

/** One request, from the dispatcher's side. */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly outcome: Promise<Answer | NoAnswer>
  readonly #resolve: (outcome: Answer | NoAnswer) => void
  readonly #limits: ExchangeLimits
  readonly #cancel = (): void => this.#giveUp('broken', 'cancelled')
  readonly #chunks: Buffer[] = []
  #timer: NodeJS.Timeout
  #dueAt: number
  #request: Dispatcher.DispatchController | undefined
  #head: Pick<Answer, 'status' | 'headers'> | undefined
  #share: AnswerShare | undefined
  #pause: Promise<void> | undefined
  #bytes = 0
  #isOver = false

  constructor(limits: ExchangeLimits) {
    const { promise, resolve } = Promise.withResolvers<Answer | NoAnswer>()
    this.outcome = promise
    this.#resolve = resolve
    this.#limits = limits
    this.#dueAt = performance.now() + limits.timeoutMs
    this.#timer = this.#startTimer(limits.timeoutMs)
    limits.signal?.addEventListener('abort', this.#cancel)
  }

  onRequestStart(request: Dispatcher.DispatchController): void {
    const { signal, mayLeave } = this.#limits
    if (signal?.aborted) this.#cancel()
    if (mayLeave?.() === false) this.#giveUp('unreachable', 'not sent, as toolhook had been held up for too long')
    if (this.#isOver) request.abort(new Error('too late'))
    else this.#request = request
  }

  onResponseStart(_request: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status >= 200) this.#head = { status, headers }
  }

  onResponseData(request: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.#isOver) return
    const { budget, maxAnswerBytes } = this.#limits
    this.#chunks.push(chunk)
    this.#bytes += chunk.length
    this.#share ??= budget?.open()
    const turn = this.#share?.add(chunk.length)
    if (this.#bytes > maxAnswerBytes || Number(this.#head?.headers['content-length']) > maxAnswerBytes)
      this.#giveUp('broken', 'too large', 'too large')
    else if (turn) this.#pause ??= this.#pauseUntil(turn, request)
  }

  onResponseEnd(): void {
    void (this.#pause ? this.#pause.then(() => this.#end()) : this.#end())
  }

  onResponseError(_request: unknown, error: NodeJS.ErrnoException): void {
    // This is how undici gives a proxy's 407.
    this.#giveUp(error instanceof errors.InvalidArgumentError ? 'unreachable' : 'broken', reasonOf(error))
  }

  #startTimer(ms: number): NodeJS.Timeout {
    return setTimeout(() => this.#giveUp('timeout', `no answer in ${this.#limits.timeoutMs} ms`), ms)
  }

  /** The wait is not the peer's fault, so it does not count against its time. */
  async #pauseUntil(turn: Promise<void>, request: Dispatcher.DispatchController): Promise<void> {
    const leftMs = Math.max(this.#dueAt - performance.now(), 1)
    clearTimeout(this.#timer)
    request.pause()
    await turn
    this.#pause = undefined
    if (this.#isOver) return
    this.#dueAt = performance.now() + leftMs
    this.#timer = this.#startTimer(leftMs)
    request.resume()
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
