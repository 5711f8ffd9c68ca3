import { COMMIT_DEADLINE_MS, tooSlow } from './contract.js'

const MAX_GROUP_BYTES = 4 * 2 ** 20
const MAX_GROUP_ITEMS = 512

export interface Pace {
  /** A group this large starts at once, so that it is written while the next one is still being gathered. */
  readonly eagerItems: number
  readonly groupsInFlight: number
}

class Group<Item> {
  readonly items: Item[] = []
  bytes = 0
  isLate = false
  settle!: (failure?: unknown) => void

  readonly written = new Promise<void>((resolve, reject) => {
    const deadline = setTimeout(() => {
      this.isLate = true
      reject(tooSlow())
    }, COMMIT_DEADLINE_MS)
    this.settle = (failure) => {
      clearTimeout(deadline)
      if (failure) reject(failure)
      else resolve()
    }
  })
}

/** Writes in groups, which start in order. What arrives while no more may start goes into the next. */
export class GroupCommit<Item> {
  readonly #waiting: Group<Item>[] = []
  readonly #writing = new Map<Group<Item>, Promise<void>>()

  constructor(
    private readonly pace: Pace,
    private readonly write: (items: Item[]) => Promise<void>,
  ) {}

  /** Whether a write in flight has passed its deadline. */
  get isStalled(): boolean {
    for (const { isLate } of this.#writing.keys()) if (isLate) return true
    return false
  }

  add(item: Item, bytes: number): Promise<void> {
    let group = this.#waiting.at(-1)
    if (!group || group.bytes >= MAX_GROUP_BYTES || group.items.length >= MAX_GROUP_ITEMS) {
      group = new Group()
      this.#waiting.push(group)
      setImmediate(() => this.#start())
    }
    group.bytes += bytes
    if (group.items.push(item) >= this.pace.eagerItems) this.#start()
    return group.written
  }

  /** Resolves when nothing is left to write. */
  async idle(): Promise<void> {
    this.#start()
    while (this.#writing.size > 0) await Promise.all(this.#writing.values())
  }

  #start(): void {
    while (this.#writing.size < this.pace.groupsInFlight) {
      const group = this.#waiting.shift()
      if (!group) return
      this.#writing.set(group, this.#write(group))
    }
  }

  async #write(group: Group<Item>): Promise<void> {
    // A settled group can stay reachable until a full collection, so it gives up its items.
    await this.write(group.items.splice(0)).then(() => group.settle(), group.settle)
    this.#writing.delete(group)
    this.#start()
  }
}
