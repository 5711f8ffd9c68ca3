/** An answer may take this much whatever the others hold. */
export const SMALL_ANSWER_BYTES = 16 * 1024

/** What one answer holds. Disposing of it gives that back. */
export interface AnswerShare extends Disposable {
  /** Counts bytes that have come. If it gives a promise, nothing more may be done with the answer until then. */
  add(bytes: number): Promise<void> | undefined
}

/**
 * Bounds the answers that are being read. Each counts for what has come of it, so a slow one takes no room ahead of
 * need. Past the limit one of them goes on, or each could wait for the others' room.
 */
export class AnswerBudget {
  readonly #limit: number
  readonly #waiting = new Map<AnswerShare, PromiseWithResolvers<void>>()
  #used = 0
  #goesOn: AnswerShare | undefined

  constructor(limit: number) {
    this.#limit = limit
  }

  open(): AnswerShare {
    let size = 0
    const counted = (): number => Math.max(size - SMALL_ANSWER_BYTES, 0)
    const resize = (to: number): void => {
      this.#used -= counted()
      size = to
      this.#used += counted()
    }
    const share: AnswerShare = {
      add: (bytes) => {
        resize(size + bytes)
        return counted() > 0 ? this.#turnOf(share) : undefined
      },
      [Symbol.dispose]: () => {
        resize(0)
        this.#leave(share)
      },
    }
    return share
  }

  #turnOf(share: AnswerShare): Promise<void> | undefined {
    if (this.#used <= this.#limit) return undefined
    this.#goesOn ??= share
    if (this.#goesOn === share) return undefined
    return this.#waiting.getOrInsertComputed(share, () => Promise.withResolvers()).promise
  }

  #leave(gone: AnswerShare): void {
    const hasRoom = this.#used <= this.#limit
    this.#waiting.delete(gone)
    if (hasRoom || this.#goesOn === gone) this.#goesOn = undefined
    for (const [share, { resolve }] of this.#waiting) {
      if (this.#goesOn) return
      if (!hasRoom) this.#goesOn = share
      this.#waiting.delete(share)
      resolve()
    }
  }
}
