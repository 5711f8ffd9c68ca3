/** Runs a pass again and again, never two at once. A pass returns true to be run again without a pause. */
export class Loop {
  readonly #pass: () => Promise<boolean>
  readonly #pauseMs: number
  readonly #onError: (error: unknown) => void
  #isStopped = false
  #isWanted = false
  #endPause: (() => void) | undefined
  #running: Promise<void> | undefined

  constructor(pass: () => Promise<boolean>, pauseMs: number, onError: (error: unknown) => void) {
    this.#pass = pass
    this.#pauseMs = pauseMs
    this.#onError = onError
  }

  start(): void {
    this.#running ??= this.#run()
  }

  /** Asks for a pass that begins after now, as soon as can be. */
  wake(): void {
    this.#isWanted = true
    this.#endPause?.()
  }

  async stop(): Promise<void> {
    this.#isStopped = true
    this.wake()
    await this.#running
  }

  async #run(): Promise<void> {
    while (!this.#isStopped) {
      this.#isWanted = false
      const hasMore = await this.#pass().catch(this.#onError)
      if (hasMore || this.#isWanted) await new Promise(setImmediate)
      else await this.#pause()
    }
  }

  #pause(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#pauseMs)
      this.#endPause = () => {
        clearTimeout(timer)
        resolve()
      }
    })
  }
}
