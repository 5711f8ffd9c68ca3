import type { LRUCache } from 'lru-cache'
import type { Entry, IndexRows, Partition, Range, Records, StoredRecord, Tally, Write } from './contract.ts'
import { NO_ROWS } from './contract.ts'
import type { Kind } from './kind.ts'

/** The records that this process last read or wrote. */
export type RecordCache = LRUCache<string, StoredRecord>

interface Slot<Value = unknown> {
  readonly kind: Kind<Value>
  readonly seen: StoredRecord | undefined
  readonly before: Value | undefined
  value: Value | undefined
}

const sameEntry = (a: Entry, b: Entry): boolean => a.name === b.name && a.value === b.value && a.member === b.member
const sameTally = (a: Tally, b: Tally): boolean => a.group === b.group && a.name === b.name

function without(whole: IndexRows, part: IndexRows): IndexRows {
  if (whole === NO_ROWS || part === NO_ROWS) return whole
  return {
    entries: whole.entries.filter((entry) => !part.entries.some((other) => sameEntry(entry, other))),
    tallies: whole.tallies.filter((tally) => !part.tallies.some((other) => sameTally(tally, other))),
  }
}

function writeOf(id: string, { kind, seen, before, value }: Slot): Write {
  if (value === before) return { id, seen, content: undefined, added: NO_ROWS, removed: NO_ROWS }
  const had = before === undefined ? NO_ROWS : kind.indexRows(before, value)
  const has = value === undefined ? NO_ROWS : kind.indexRows(value, before)
  const content = value === undefined ? null : kind.encode(value)
  return { id, seen, content, added: without(has, had), removed: without(had, has) }
}

/**
 * One attempt at an atomic change. It works on guesses, which the commit checks. If one was wrong the work is run
 * again, so the work must have no effect but through this object, and must return an error instead of throwing it.
 */
export class Transaction {
  readonly now = Date.now()
  readonly #partition: Partition
  readonly #cache: RecordCache
  /** What the store has said during this change. It outranks the cache, which may drop a record at any time. */
  #known: Records | undefined
  readonly #slots = new Map<string, Slot>()
  readonly #changes: string[] = []
  readonly #followUps: (() => void)[] = []

  constructor(partition: Partition, cache: RecordCache, known?: Records) {
    this.#partition = partition
    this.#cache = cache
    this.#known = known
  }

  /** The record as this process last saw it, at no cost. One that it has not seen lately is guessed not to exist. */
  guess<Value>(kind: Kind<Value>, id: string): Value | undefined {
    return this.#slot(kind, id).value
  }

  /** Whether `guess` would give a record. Unlike a guess, this is not checked at the commit. */
  hasSeen(id: string): boolean {
    const slot = this.#slots.get(id)
    return slot ? slot.value !== undefined : this.#seen(id) !== undefined
  }

  put<Value>(kind: Kind<Value>, id: string, value: Value): void {
    this.#slot(kind, id).value = value
  }

  delete<Value>(kind: Kind<Value>, id: string): void {
    this.#slot(kind, id).value = undefined
  }

  /** A scan is not checked at the commit: first guess a record that changes whenever the range does. */
  scan(ranges: readonly Range[]): Promise<string[][]> {
    return this.#partition.scan(ranges)
  }

  /** Reads records that are known to exist, and that `guess` would get wrong. */
  async prefetch(ids: readonly string[]): Promise<void> {
    const missing = ids.filter((id) => !this.#slots.has(id) && !this.#known?.has(id) && !this.#cache.has(id))
    if (missing.length === 0) return
    const records = await this.#partition.read(missing, Number.POSITIVE_INFINITY)
    this.#known = this.#learn(missing.map((id, n) => [id, records[n]]))
  }

  announce(change: string): void {
    this.#changes.push(change)
  }

  /** Runs `followUp` once this attempt is durable, and never if it is not the one that commits. */
  afterwards(followUp: () => void): void {
    this.#followUps.push(followUp)
  }

  /** Resolves to nothing once it is durable, or else to the next attempt, which knows what this one guessed wrong. */
  async commit(version: number, evenWhenFull: boolean): Promise<Transaction | undefined> {
    const writes: Write[] = []
    let continuesWork = true
    for (const [id, slot] of this.#slots) {
      writes.push(writeOf(id, slot))
      if (!slot.seen && slot.value !== undefined && !slot.kind.servesOthers) continuesWork = false
    }
    const actual = await this.#partition.commit({
      writes,
      version,
      changes: this.#changes,
      evenWhenFull,
      continuesWork,
    })
    if (actual) return new Transaction(this.#partition, this.#cache, this.#learn([...actual]))
    for (const write of writes) this.#remember(write, version)
    for (const followUp of this.#followUps) followUp()
    return undefined
  }

  #learn(records: [string, StoredRecord | undefined][]): Records {
    for (const [id, record] of records) this.#cache.set(id, record)
    return new Map([...(this.#known ?? []), ...records])
  }

  #remember({ id, content }: Write, version: number): void {
    if (content === undefined) return
    const { kind, value } = this.#slots.get(id) as Slot
    if (!content || kind.isSettled?.(value)) this.#cache.delete(id)
    else this.#cache.set(id, { version, head: content.head, parts: content.parts })
  }

  #seen(id: string): StoredRecord | undefined {
    return this.#known?.has(id) ? this.#known.get(id) : this.#cache.get(id)
  }

  #slot<Value>(kind: Kind<Value>, id: string): Slot<Value> {
    let slot = this.#slots.get(id) as Slot<Value> | undefined
    if (!slot) {
      const seen = this.#seen(id)
      const value = seen && kind.decode(id, seen)
      slot = { kind, seen, before: value, value }
      this.#slots.set(id, slot)
    }
    return slot
  }
}
