import type { Range } from '../contract.ts'

const MAX_RUN = 128
/** Below this, a run is copied as it grows: an array that grows in place reserves far more than it needs. */
const SHORT_RUN = 16

/** The first index in [0, length] at which `isPast` holds; it must hold from there on. */
function bisect(length: number, isPast: (index: number) => boolean): number {
  let low = 0
  let high = length
  while (low < high) {
    const middle = (low + high) >>> 1
    if (isPast(middle)) high = middle
    else low = middle + 1
  }
  return low
}

const lastOf = (run: readonly string[]): string => run[run.length - 1] as string

/** Strings in order, kept in short runs. Members mostly arrive in order, and appending costs one comparison. */
export class SortedSet {
  size = 1
  /** Never empty, and neither is any run, unless `size` is 0. */
  readonly #runs: string[][]

  constructor(first: string) {
    this.#runs = [[first]]
  }

  add(member: string): void {
    const last = this.#runs.length - 1
    const tail = this.#run(last)
    if (lastOf(tail) < member) {
      if (tail.length >= MAX_RUN) this.#runs.push([member])
      else if (tail.length < SHORT_RUN) this.#runs[last] = tail.toSpliced(tail.length, 0, member)
      else tail.push(member)
    } else {
      const [at, offset] = this.#find(member)
      const run = this.#run(at)
      if (run[offset] === member) return
      run.splice(offset, 0, member)
      if (run.length > MAX_RUN) this.#runs.splice(at + 1, 0, run.splice(MAX_RUN / 2))
    }
    this.size++
  }

  delete(member: string): void {
    const [at, offset] = this.#find(member)
    const run = this.#run(at)
    if (run[offset] !== member) return
    run.splice(offset, 1)
    if (run.length === 0) this.#runs.splice(at, 1)
    this.size--
  }

  range({ descending, after, until, limit }: Range): string[] {
    const step = descending ? -1 : 1
    const isBeyond = (member: string, bound: string): boolean => (descending ? member < bound : member > bound)
    const members: string[] = []
    let [at, offset] = after === undefined ? [descending ? this.#runs.length - 1 : 0, undefined] : this.#find(after)
    for (let run = this.#runs[at]; run; at += step, run = this.#runs[at], offset = undefined) {
      const first = Math.min(offset ?? (descending ? run.length : 0), run.length - 1)
      for (let n = first; n >= 0 && n < run.length; n += step) {
        const member = run[n] as string
        if (members.length === limit || (until !== undefined && !isBeyond(until, member))) return members
        if (after === undefined || isBeyond(member, after)) members.push(member)
      }
    }
    return members
  }

  #run(at: number): string[] {
    return this.#runs[at] as string[]
  }

  /** Where `member` is, or would go. */
  #find(member: string): [run: number, offset: number] {
    const at = bisect(this.#runs.length - 1, (n) => lastOf(this.#run(n)) >= member)
    const run = this.#run(at)
    return [at, bisect(run.length, (n) => (run[n] as string) >= member)]
  }
}
