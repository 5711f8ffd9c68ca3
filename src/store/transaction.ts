import {
  type Commit,
  type Content,
  type Entry,
  type Footprint,
  NO_FOOTPRINT,
  type Partition,
  type Range,
  type Step,
  type StoredRecord,
  type Tally,
} from './contract.js'

/** How values of one type are stored. */
export interface Kind<Value> {
  /** The first letter of their ids. */
  readonly letter: string
  /** Whether such a record exists only to carry on the work of another. */
  readonly servesOthers?: true
  /** Whether no further change to it is expected. */
  isSettled?(value: Value): boolean
  encode(value: Value): Content
  decode(id: string, content: Content): Value
  /** It may leave out what `other` has too, as that would only be compared away. */
  footprint(value: Value, other?: Value): Footprint
}

interface Slot<Value = unknown> {
  readonly kind: Kind<Value>
  readonly seen: StoredRecord | undefined
  readonly before: Value | undefined
  value: Value | undefined
}

const sameEntry = (a: Entry, b: Entry): boolean => a.name === b.name && a.value === b.value && a.member === b.member
const sameTally = (a: Tally, b: Tally): boolean => a.group === b.group && a.name === b.name

function without(whole: Footprint, part: Footprint): Footprint {
  if (whole === NO_FOOTPRINT || part === NO_FOOTPRINT) return whole
  return {
    entries: whole.entries.filter((entry) => !part.entries.some((other) => sameEntry(entry, other))),
    tallies: whole.tallies.filter((tally) => !part.tallies.some((other) => sameTally(tally, other))),
  }
}

function stepOf(id: string, { kind, seen, before, value }: Slot): Step {
  if (value === before) return { id, seen, content: undefined, gained: NO_FOOTPRINT, lost: NO_FOOTPRINT }
  const had = before === undefined ? NO_FOOTPRINT : kind.footprint(before, value)
  const has = value === undefined ? NO_FOOTPRINT : kind.footprint(value, before)
  const content = value === undefined ? null : kind.encode(value)
  const isSettled = value !== undefined && kind.isSettled?.(value)
  return { id, seen, content, gained: without(has, had), lost: without(had, has), isSettled }
}

/**
 * One attempt at an atomic change. What it reads may be out of date, and then the work is run again,
 * so the work must have no effect but through this object, and must return a refusal instead of throwing it.
 */
export class Transaction {
  readonly now = Date.now()
  readonly #slots = new Map<string, Slot>()
  readonly #changes: string[] = []
  readonly #followUps: (() => void)[] = []

  constructor(
    private readonly partition: Partition,
    /** Records known to be newer than the partition's guesses. */
    private known?: ReadonlyMap<string, StoredRecord | undefined>,
  ) {}

  get<Value>(kind: Kind<Value>, id: string): Value | undefined {
    return this.#slot(kind, id).value
  }

  put<Value>(kind: Kind<Value>, id: string, value: Value): void {
    this.#slot(kind, id).value = value
  }

  delete<Value>(kind: Kind<Value>, id: string): void {
    this.#slot(kind, id).value = undefined
  }

  /** A scan is not checked at the commit: read a record that changes whenever the range does, and read it first. */
  scan(ranges: readonly Range[]): Promise<string[][]> {
    return this.partition.scan(ranges)
  }

  /** Fetches records that exist, where `get` would only guess that they do not. */
  async prefetch(ids: readonly string[]): Promise<void> {
    const missing = ids.filter((id) => !this.known?.has(id) && !this.partition.guess(id))
    if (missing.length === 0) return
    const records = await this.partition.read(missing, Number.POSITIVE_INFINITY)
    this.known = new Map([...(this.known ?? []), ...missing.map((id, n) => [id, records[n]] as const)])
  }

  announce(change: string): void {
    this.#changes.push(change)
  }

  /** Runs `followUp` once this attempt is durable, and never if it is not the one that commits. */
  afterwards(followUp: () => void): void {
    this.#followUps.push(followUp)
  }

  toCommit(evenWhenFull: boolean): Commit {
    const steps: Step[] = []
    let continuesWork = true
    for (const [id, slot] of this.#slots) {
      steps.push(stepOf(id, slot))
      if (!slot.seen && slot.value !== undefined && !slot.kind.servesOthers) continuesWork = false
    }
    return { steps, changes: this.#changes, evenWhenFull, continuesWork }
  }

  followUp(): void {
    for (const followUp of this.#followUps) followUp()
  }

  #slot<Value>(kind: Kind<Value>, id: string): Slot<Value> {
    let slot = this.#slots.get(id) as Slot<Value> | undefined
    if (!slot) {
      const seen = this.known?.has(id) ? this.known.get(id) : this.partition.guess(id)
      const value = seen && kind.decode(id, seen)
      slot = { kind, seen, before: value, value }
      this.#slots.set(id, slot)
    }
    return slot
  }
}

/** A kind of small record, which is stored as its own JSON. */
export function jsonKind<Value>(letter: string, entriesOf?: (value: Value) => Entry[]): Kind<Value> {
  return {
    letter,
    encode: (value) => ({ head: JSON.stringify(value), parts: [] }),
    decode: (_id, { head }) => JSON.parse(head),
    footprint: (value) => (entriesOf ? { entries: entriesOf(value), tallies: [] } : NO_FOOTPRINT),
  }
}
