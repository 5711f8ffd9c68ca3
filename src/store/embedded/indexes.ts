import type { Entry, Index, IndexRows, Range, Tally } from '../contract.ts'
import { SortedSet } from './sorted-set.ts'

/** Most sets have one member, such as the calls with one id, and then the member stands for the set. */
type Members = string | SortedSet

const asSet = (members: Members): SortedSet => (typeof members === 'string' ? new SortedSet(members) : members)

/** The footprints of all records. They are never written to disk: a start builds them again. */
export class Indexes {
  entryCount = 0
  readonly #sets = new Map<string, Map<string, Members>>()
  readonly #tallies = new Map<string, Map<string, number>>()

  add({ entries, tallies }: IndexRows): void {
    for (const entry of entries) this.#addEntry(entry)
    for (const tally of tallies) this.#count(tally, 1)
    this.entryCount += entries.length
  }

  remove({ entries, tallies }: IndexRows): void {
    for (const entry of entries) this.#removeEntry(entry)
    for (const tally of tallies) this.#count(tally, -1)
    this.entryCount -= entries.length
  }

  range(range: Range): string[] {
    return this.#set(range)?.range(range) ?? []
  }

  size(index: Index): number {
    return this.#set(index)?.size ?? 0
  }

  tallies(group: string): ReadonlyMap<string, number> {
    return this.#tallies.getOrInsertComputed(group, () => new Map())
  }

  #set({ name, value }: Index): SortedSet | undefined {
    const members = this.#sets.get(name)?.get(value)
    return members === undefined ? undefined : asSet(members)
  }

  #addEntry({ name, value, member }: Entry): void {
    const sets = this.#sets.getOrInsertComputed(name, () => new Map())
    const members = sets.get(value)
    if (members === undefined) return void sets.set(value, member)
    const set = asSet(members)
    set.add(member)
    if (set !== members) sets.set(value, set)
  }

  #removeEntry({ name, value, member }: Entry): void {
    const sets = this.#sets.getOrInsertComputed(name, () => new Map())
    const set = this.#set({ name, value })
    set?.delete(member)
    if (set?.size === 0) sets.delete(value)
  }

  #count({ group, name }: Tally, step: number): void {
    const tallies = this.#tallies.getOrInsertComputed(group, () => new Map())
    const count = (tallies.get(name) ?? 0) + step
    if (count === 0) tallies.delete(name)
    else tallies.set(name, count)
  }
}
