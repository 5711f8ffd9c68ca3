const SHORT_TEXT = 32
const LAST_ASCII = 0x7f

/** UTF-8 that grows at its end, outside the heap. */
export class ByteWriter {
  #bytes: Buffer
  length = 0

  constructor(capacity: number) {
    this.#bytes = Buffer.allocUnsafe(capacity)
  }

  get written(): Buffer {
    return this.#bytes.subarray(0, this.length)
  }

  byte(code: number): void {
    if (this.length === this.#bytes.length) this.#reserve(1)
    this.#bytes[this.length++] = code
  }

  text(text: string, start = 0, end = text.length): void {
    let at = start
    // A call to the encoder costs more than a few characters do.
    if (end - start <= SHORT_TEXT)
      while (at < end && text.charCodeAt(at) <= LAST_ASCII) this.byte(text.charCodeAt(at++))
    if (at === end) return
    const rest = text.slice(at, end)
    this.#reserve(Buffer.byteLength(rest))
    this.length += this.#bytes.write(rest, this.length)
  }

  /** Writes again what it has written from `start` to `end`. */
  repeat(start: number, end: number): void {
    this.#reserve(end - start)
    if (end - start > SHORT_TEXT) this.length += this.#bytes.copy(this.#bytes, this.length, start, end)
    else for (let at = start; at < end; at++) this.byte(this.#bytes[at] as number)
  }

  remove(start: number, end: number): void {
    this.#bytes.copyWithin(start, end, this.length)
    this.length -= end - start
  }

  #reserve(count: number): void {
    if (this.length + count <= this.#bytes.length) return
    const larger = Buffer.allocUnsafe(2 * (this.length + count))
    this.#bytes.copy(larger, 0, 0, this.length)
    this.#bytes = larger
  }
}
