import { COMMIT_DEADLINE_MS, tooSlow } from './contract.js'

const MAX_GROUP_BYTES = 4 * 2 ** 20
const MAX_GROUP_ITEMS = 512
/** A group this large starts at once, so that it is written while the next one is still being gathered. */
const EAGER_GROUP_ITEMS = 32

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

/** Writes in order, one group at a time. What arrives during one write goes into the next. */
export class GroupCommit<Item> {
  readonly #waiting: Group<Item>[] = []
  #writing: Group<Item> | undefined
  #drained: Promise<void> = Promise.resolve()

  constructor(private readonly write: (items: Item[]) => Promise<void>) {}

  /** Whether the write in flight has passed its deadline. */
  get isStalled(): boolean {
    return this.#writing?.isLate ?? false
  }

  add(item: Item, bytes: number): Promise<void> {
    let group = this.#waiting.at(-1)
    if (!group || group.bytes >= MAX_GROUP_BYTES || group.items.length >= MAX_GROUP_ITEMS) {
      group = new Group()
      this.#waiting.push(group)
      setImmediate(() => this.#start())
    }
    group.bytes += bytes
    if (group.items.push(item) >= EAGER_GROUP_ITEMS) this.#start()
    return group.written
  }

  /** Resolves when nothing is left to write. */
  idle(): Promise<void> {
    this.#start()
    return this.#drained
  }

  #start(): void {
    if (!this.#writing) this.#drained = this.#drain()
  }

  async #drain(): Promise<void> {
    for (this.#writing = this.#waiting.shift(); this.#writing; this.#writing = this.#waiting.shift()) {
      const { items, settle } = this.#writing
      await this.write(items.splice(0)).then(() => settle(), settle)
    }
  }
}
