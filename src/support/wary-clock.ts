import { HOUR, SECOND } from './units.ts'

/** How long a jump has to stand before it is taken for a correction. */
const DOUBTED_FOR_MS = HOUR
const SMALLEST_JUMP_MS = 2 * SECOND

const isNear = (a: number, b: number): boolean => Math.abs(a - b) < SMALLEST_JUMP_MS

/**
 * After the time of day has jumped, either it or the time from before the jump may be the true one. This gives the
 * earlier and the later, so that what cannot be undone waits for both. Without a jump, each is `Date.now()`.
 */
export class WaryClock {
  /** Of the time of day from `performance.now`, which nobody can set. */
  #believedOffset = Date.now() - performance.now()
  #jump: { readonly offset: number; readonly seenAt: number } | undefined

  earliest(): number {
    return Math.min(...this.#readings())
  }

  latest(): number {
    return Math.max(...this.#readings())
  }

  #readings(): number[] {
    const [now, uptime] = [Date.now(), performance.now()]
    const offset = now - uptime
    if (!isNear(offset, this.#believedOffset)) {
      if (!this.#jump || !isNear(offset, this.#jump.offset)) this.#jump = { offset, seenAt: uptime }
      if (uptime - this.#jump.seenAt < DOUBTED_FOR_MS) return [now, Math.round(uptime + this.#believedOffset)]
      this.#believedOffset = offset
    }
    this.#jump = undefined
    return [now]
  }
}
