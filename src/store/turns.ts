import type { Soon } from '../soon.js'

/** Lets one task at a time work under each name, in the order in which they asked. */
export class Turns {
  /**
   * Those who wait, under each name that is taken. It holds nothing of the running task: a Map's discarded tables stay
   * reachable until a full collection, and would keep every finished task alive with them.
   */
  readonly #waiting = new Map<string, (() => void)[]>()

  run<Result>(name: string, task: () => Soon<Result>): Soon<Result> {
    const waiting = this.#waiting.get(name)
    const running = waiting ? new Promise<void>((begin) => waiting.push(begin)).then(task) : task()
    if (running instanceof Promise) {
      if (!waiting) this.#waiting.set(name, [])
      const passOn = (): void => this.#passOn(name)
      running.then(passOn, passOn)
    }
    return running
  }

  #passOn(name: string): void {
    const begin = this.#waiting.get(name)?.shift()
    if (begin) begin()
    else this.#waiting.delete(name)
  }
}
