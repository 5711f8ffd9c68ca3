import { type ChangeGroup, isBefore, type Offset } from '../contract.ts'

/** A group's changes as one string, which takes far less memory than a list. */
export interface PackedGroup extends Offset {
  readonly text: string
}

const GROUP_OVERHEAD_BYTES = 80

/** The recent changes that are on disk. */
export class ChangeLog {
  readonly #maxBytes: number
  last: Offset = { time: 0, count: 0 }
  bytes = 0
  #groups: PackedGroup[] = []

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
  }

  get groups(): readonly PackedGroup[] {
    return this.#groups
  }

  /** The group that would follow the last. */
  pack(changes: readonly string[], now: number): PackedGroup {
    return { time: Math.max(now, this.last.time), count: this.last.count + changes.length, text: changes.join(' ') }
  }

  /** A group that is known already, as when a snapshot overlaps the log after it, is passed over. */
  append(group: PackedGroup): void {
    if (group.count <= this.last.count) return
    this.last = { time: group.time, count: group.count }
    if (group.text === '') return
    this.#groups.push(group)
    this.bytes += group.text.length + GROUP_OVERHEAD_BYTES
    if (this.bytes > this.#maxBytes) this.#dropWhile(() => this.bytes > this.#maxBytes * 0.9)
  }

  after(offset: Offset, maxGroups: number): ChangeGroup[] {
    const first = this.#groups.findLastIndex((group) => !isBefore(offset, group)) + 1
    return this.#groups
      .slice(first, first + maxGroups)
      .map(({ time, count, text }) => ({ time, count, changes: text.split(' ') }))
  }

  forget(before: number): void {
    this.#dropWhile(({ time }) => time < before)
  }

  #dropWhile(isSpare: (group: PackedGroup) => boolean): void {
    let dropped = 0
    for (const group of this.#groups) {
      if (!isSpare(group)) break
      this.bytes -= group.text.length + GROUP_OVERHEAD_BYTES
      dropped++
    }
    if (dropped > 0) this.#groups = this.#groups.slice(dropped)
  }
}
