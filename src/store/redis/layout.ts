import type { Index } from '../contract.ts'

export const TALLIES = 'tallies'

/** The keys of one partition. They share a hash tag, so on a cluster they share a slot. */
export class Layout {
  /** A hash: the format, the first format, the number of partitions, and the offset of the last change. */
  readonly meta: string
  /** A hash: `<id>` holds `<version> <number of parts> <head>`, and `<id>/<n>` holds part n unless it is empty. */
  readonly records: string
  /** A stream, with one entry for each group of changes. */
  readonly changes: string
  readonly #prefix: string

  constructor(prefix: string, partition: number) {
    this.#prefix = `${prefix}:{${HASH_TAGS[partition]}}:`
    this.meta = `${this.#prefix}meta`
    this.records = `${this.#prefix}records`
    this.changes = `${this.#prefix}changes`
  }

  /** A sorted set whose scores are all 0, so that it is ordered by member. */
  index({ name, value }: Index): string {
    return `${this.#prefix}${name}:${value}`
  }

  /** A hash, of each name's count. */
  tallies(group: string): string {
    return this.index({ name: TALLIES, value: group })
  }
}

/** Tag n falls in the middle of the nth sixteenth of the slots, so that partitions spread evenly over primaries. */
const HASH_TAGS = 'ma qp dj wz lg pv uh iy ly ph uv yc rz qn dt ha'.split(' ')
