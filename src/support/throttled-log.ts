import type { Level, Logger } from 'pino'

const QUIET_MS = 10_000

/** For trouble that comes in floods. Each message is written at most once in ten seconds, with a count. */
export class ThrottledLog {
  readonly #log: Logger
  readonly #level: Level
  readonly #recent = new Map<string, { writtenAt: number; suppressed: number }>()

  constructor(log: Logger, level: Level) {
    this.#log = log
    this.#level = level
  }

  /** `message` must come from a small, fixed set. */
  write(message: string, fields?: object): void {
    const now = performance.now()
    const recent = this.#recent.get(message)
    if (recent && now - recent.writtenAt < QUIET_MS) return void recent.suppressed++
    this.#log[this.#level]({ ...fields, suppressed: recent?.suppressed || undefined }, message)
    this.#recent.set(message, { writtenAt: now, suppressed: 0 })
  }
}
