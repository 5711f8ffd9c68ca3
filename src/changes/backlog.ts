/** A place in a stream's queue, and its share of a buffer's own object. */
const BYTES_PER_ENTRY = 32

/** The frames that live streams have yet to send. Those that several streams share count once. */
export class Backlog {
  readonly #maxBytes: number
  /** How many streams hold each. Oldest first. */
  readonly #holders = new Map<Buffer, number>()
  #bytes = 0

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
  }

  /** The oldest frames, while there are too many. */
  get excess(): Buffer | undefined {
    return this.#bytes > this.#maxBytes ? this.#holders.keys().next().value : undefined
  }

  add(frames: Buffer): void {
    const count = this.#holders.get(frames) ?? 0
    this.#holders.set(frames, count + 1)
    this.#bytes += BYTES_PER_ENTRY + (count === 0 ? frames.length : 0)
  }

  remove(frames: Buffer): void {
    const count = (this.#holders.get(frames) as number) - 1
    if (count === 0) this.#holders.delete(frames)
    else this.#holders.set(frames, count)
    this.#bytes -= BYTES_PER_ENTRY + (count === 0 ? frames.length : 0)
  }
}
