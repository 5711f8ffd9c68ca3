/** Lets one task at a time work under each key, in the order in which they asked. */
export class KeyedMutex {
  /**
   * Those who wait, under each key that is taken. It holds nothing of the running task: a Map's discarded tables stay
   * reachable until a full collection, and would keep every finished task alive with them.
   */
  readonly #waiting = new Map<string, (() => void)[]>()

  async run<Result>(key: string, task: () => Promise<Result>): Promise<Result> {
    const waiting = this.#waiting.get(key)
    if (waiting) await new Promise<void>((begin) => waiting.push(begin))
    else this.#waiting.set(key, [])
    try {
      return await task()
    } finally {
      const begin = this.#waiting.get(key)?.shift()
      if (begin) begin()
      else this.#waiting.delete(key)
    }
  }
}
