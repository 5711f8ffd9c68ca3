import type { Commit, Index, IndexRows, StoredRecord } from '../contract.ts'
import { changedParts } from '../contract.ts'
import { type Layout, TALLIES } from './layout.ts'

/** Rows, laid end to end. Each begins with the number of its commit, which may yet be refused. */
type Table = (number | string | boolean)[]

/** The inverse of what `CommitArguments` writes. */
export function decodeRecord([packed, ...parts]: readonly string[]): StoredRecord | undefined {
  if (packed === undefined) return undefined
  const versionEnd = packed.indexOf(' ')
  const head = packed.slice(packed.indexOf(' ', versionEnd + 1) + 1)
  return { version: Number(packed.slice(0, versionEnd)), head, parts }
}

/** A group of commits, as the keys and arguments of the commit script. */
export class CommitArguments {
  readonly #layout: Layout
  readonly keys: string[]
  readonly values: string[] = []
  /** The script's comment has their columns. */
  readonly tables: Record<'seen' | 'set' | 'unset' | 'added' | 'removed' | 'counted' | 'announced', Table> = {
    seen: [],
    set: [],
    unset: [],
    added: [],
    removed: [],
    counted: [],
    announced: [],
  }
  readonly #keyNumbers = new Map<string, Map<string, number>>()
  #number = 0

  constructor(layout: Layout) {
    this.#layout = layout
    this.keys = [layout.meta, layout.records, layout.changes]
  }

  add(commit: Commit): void {
    const { version } = commit
    for (const write of commit.writes) {
      const { id, seen, content, added, removed } = write
      this.tables.seen.push(this.#number, id, seen ? `${seen.version} ` : '', content !== undefined)
      if (content === undefined) continue
      this.#addField(id, content ? `${version} ${content.parts.length} ${content.head}` : '')
      for (const [n, part] of changedParts(write)) this.#addField(`${id}/${n}`, part)
      this.#addRows(added, this.tables.added, 1)
      this.#addRows(removed, this.tables.removed, -1)
    }
    for (const change of commit.changes) this.tables.announced.push(this.#number, change)
    this.#number++
  }

  #addField(field: string, value: string): void {
    this.tables[value === '' ? 'unset' : 'set'].push(this.#number, field)
    if (value !== '') this.values.push(value)
  }

  #addRows({ entries, tallies }: IndexRows, table: Table, step: number): void {
    for (const entry of entries) table.push(this.#number, this.#keyNumberOf(entry), entry.member)
    for (const { group, name } of tallies)
      this.tables.counted.push(this.#number, this.#keyNumberOf({ name: TALLIES, value: group }), name, step)
  }

  #keyNumberOf(index: Index): number {
    const numbers = this.#keyNumbers.getOrInsertComputed(index.name, () => new Map())
    let number = numbers.get(index.value)
    if (number === undefined) {
      number = this.keys.push(this.#layout.index(index))
      numbers.set(index.value, number)
    }
    return number
  }
}
