import type { Level, Logger } from 'pino'

const QUIET_MS = 10_000
/** Fields can hold an outsider's text, so only this many different lines of one message get through at a time. */
const MAX_VARIANTS = 10

interface Recent {
  /** When each different line was written, within the last ten seconds. */
  readonly writtenAt: Map<string, number>
  suppressed: number
}

function variantOf(fields: object): string {
  return JSON.stringify(fields, (_key, value) => (value instanceof Error ? value.stack : value))
}

/** For trouble that comes in floods. A line is not repeated within ten seconds, and the next one counts those left out. */
export class ThrottledLog {
  readonly #log: Logger
  readonly #level: Level
  readonly #recent = new Map<string, Recent>()

  constructor(log: Logger, level: Level) {
    this.#log = log
    this.#level = level
  }

  /** `message` must come from a small, fixed set. Other `fields` make another line, so one cause hides no other. */
  write(message: string, fields: object = {}): void {
    const now = performance.now()
    const recent = this.#recent.getOrInsertComputed(message, () => ({ writtenAt: new Map(), suppressed: 0 }))
    for (const [variant, at] of recent.writtenAt) if (now - at >= QUIET_MS) recent.writtenAt.delete(variant)
    const variant = variantOf(fields)
    if (recent.writtenAt.has(variant) || recent.writtenAt.size >= MAX_VARIANTS) return void recent.suppressed++
    this.#log[this.#level]({ ...fields, suppressed: recent.suppressed || undefined }, message)
    recent.writtenAt.set(variant, now)
    recent.suppressed = 0
  }
}
