/** A part of a budget. Disposing of it gives it back. */
export interface Share extends Disposable {
  /** Takes more, or gives some back, at once: for what is in memory already. */
  resize(amount: number): void
}

/** Shares out a limited amount, such as bytes of memory. One who asks for more than all of it gets it when alone. */
export class Budget {
  readonly #limit: number
  readonly #waiting = new Set<{ readonly amount: number; readonly grant: (share: Share) => void }>()
  #used = 0

  constructor(limit: number) {
    this.#limit = limit
  }

  tryAcquire(amount: number): Share | undefined {
    return this.#waiting.size === 0 && this.#fits(amount) ? this.#take(amount) : undefined
  }

  /** First come, first served. */
  async acquire(amount: number): Promise<Share> {
    return this.tryAcquire(amount) ?? new Promise((grant) => this.#waiting.add({ amount, grant }))
  }

  #fits(amount: number): boolean {
    return this.#used === 0 || this.#used + amount <= this.#limit
  }

  #take(amount: number): Share {
    let held = amount
    this.#used += held
    const resize = (wanted: number): void => {
      this.#used += wanted - held
      held = wanted
      this.#grantWhatFits()
    }
    return { resize, [Symbol.dispose]: () => resize(0) }
  }

  #grantWhatFits(): void {
    for (const waiter of this.#waiting) {
      if (!this.#fits(waiter.amount)) return
      this.#waiting.delete(waiter)
      waiter.grant(this.#take(waiter.amount))
    }
  }
}
