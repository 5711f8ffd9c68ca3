import type { Range } from '../contract.ts'
import type { Layout } from './layout.ts'
import { type Link, runScript } from './link.ts'
import { SCAN } from './scripts.ts'

const MAX_RANGES_IN_ONE_CALL = 1000

const bound = (member: string | undefined, end: string): string => (member === undefined ? end : `(${member}`)

/** Scans that are asked for together go in one script call, as when many events reuse their ids. */
export class Scanner {
  readonly #layout: Layout
  readonly #link: Link
  #next: { keys: string[]; args: string[]; reply: Promise<string[][]> } | undefined

  constructor(layout: Layout, link: Link) {
    this.#layout = layout
    this.#link = link
  }

  async scan(ranges: readonly Range[]): Promise<string[][]> {
    if (!this.#next || this.#next.keys.length >= MAX_RANGES_IN_ONE_CALL) {
      const keys: string[] = []
      const args: string[] = []
      this.#next = { keys, args, reply: this.#send(keys, args) }
    }
    const { keys, args, reply } = this.#next
    const first = keys.length
    for (const range of ranges) {
      const [start, stop] = range.descending ? ['+', '-'] : ['-', '+']
      keys.push(this.#layout.index(range))
      args.push(bound(range.after, start), bound(range.until, stop), range.descending ? 'down' : 'up', `${range.limit}`)
    }
    return (await reply).slice(first, first + ranges.length)
  }

  async #send(keys: string[], args: string[]): Promise<string[][]> {
    await new Promise((resolve) => process.nextTick(resolve))
    if (this.#next?.keys === keys) this.#next = undefined
    return this.#link.use((client) => runScript(client, SCAN, keys, args) as Promise<string[][]>)
  }
}
