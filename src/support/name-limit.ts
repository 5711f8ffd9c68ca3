const MAX_NAME_LENGTH = 128

/** Names come from events, so whatever counts by name takes only the first few that it meets. */
export class NameLimit {
  readonly #capacity: number
  #names = new Set<string>()

  constructor(capacity: number) {
    this.#capacity = capacity
  }

  admits(name: string | null): name is string {
    if (name === null || name.length > MAX_NAME_LENGTH) return false
    if (this.#names.size < this.#capacity) this.#names.add(name)
    return this.#names.has(name)
  }

  replace(names: Iterable<string>): void {
    this.#names = new Set(names)
  }
}
