export const TICK_MS = 250

/**
 * Looks at each of its members four times a second. Patience with a peer is counted in these ticks, and not by the
 * clock: sockets are served between any two, so a peer is never blamed for time in which this process was busy.
 */
export class Watchlist<Member> implements Iterable<Member> {
  readonly #members = new Set<Member>()
  readonly #onTick: (member: Member) => void
  #timer: NodeJS.Timeout | undefined

  constructor(onTick: (member: Member) => void) {
    this.#onTick = onTick
  }

  get size(): number {
    return this.#members.size
  }

  add(member: Member): void {
    this.#members.add(member)
    this.#timer ??= setTimeout(() => this.#tick(), TICK_MS).unref()
  }

  delete(member: Member): void {
    this.#members.delete(member)
  }

  /** Oldest first. */
  [Symbol.iterator](): Iterator<Member> {
    return this.#members.values()
  }

  #tick(): void {
    for (const member of this.#members) this.#onTick(member)
    if (this.#members.size > 0) this.#timer?.refresh()
    else this.#timer = undefined
  }
}
