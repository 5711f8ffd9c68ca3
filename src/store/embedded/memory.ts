import { setImmediate as yieldToRequests } from 'node:timers/promises'
import type { Content, IndexRows, StoredRecord } from '../contract.ts'
import { ChangeLog, type PackedGroup } from './change-log.ts'
import { Indexes } from './indexes.ts'
import { Operations, type ReplayTarget } from './operations.ts'

// What V8 needs beside the text, as measured on a heap of finished calls.
const RECORD_OVERHEAD_BYTES = 300
const ENTRY_OVERHEAD_BYTES = 60
const CHANGES_SHARE_OF_BUDGET = 0.1

const INDEXED_BETWEEN_YIELDS = 2000
const SNAPSHOT_FRAME_LENGTH = 256 * 1024

/** V8 stores a string in two bytes a character as soon as one of them is outside Latin-1. */
const bytesOfText = (text: string): number => (/[\u0100-\uffff]/.test(text) ? 2 : 1) * text.length

function bytesOf(content: Content | null | undefined): number {
  if (!content) return 0
  let bytes = RECORD_OVERHEAD_BYTES + bytesOfText(content.head)
  for (const part of content.parts) bytes += bytesOfText(part)
  return bytes
}

function* inFrames<Item>(items: Iterable<Item>, write: (frame: Operations, item: Item) => void): Iterable<string[]> {
  let frame = new Operations()
  for (const item of items) {
    write(frame, item)
    if (frame.length < SNAPSHOT_FRAME_LENGTH) continue
    yield frame.finish()
    frame = new Operations()
  }
  yield frame.finish()
}

/** All that the embedded store holds. */
export class Memory implements ReplayTarget {
  readonly indexes = new Indexes()
  readonly changes: ChangeLog
  recordBytes = 0
  /** Apart, so that looking for a record of a rare kind does not search the millions of calls. */
  readonly #recordsByKind = new Map<string, Map<string, StoredRecord>>()
  #version = 0

  constructor(budgetBytes: number) {
    this.changes = new ChangeLog(budgetBytes * CHANGES_SHARE_OF_BUDGET)
  }

  get bytes(): number {
    return this.recordBytes + this.indexes.entryCount * ENTRY_OVERHEAD_BYTES + this.changes.bytes
  }

  guess(id: string): StoredRecord | undefined {
    return this.#recordsLike(id).get(id)
  }

  replace(id: string, before: Content | undefined, content: Content | null, version: number): void {
    this.recordBytes += bytesOf(content) - bytesOf(before)
    const records = this.#recordsLike(id)
    if (content) records.set(id, { version, head: content.head, parts: content.parts })
    else records.delete(id)
  }

  restore(id: string, content: Content | null): void {
    this.replace(id, this.guess(id), content, ++this.#version)
  }

  restoreChanges(group: PackedGroup): void {
    this.changes.append(group)
  }

  async buildIndexes(indexRowsOf: (id: string, content: Content) => IndexRows): Promise<void> {
    let count = 0
    for (const [id, record] of this.#everyRecord()) {
      this.indexes.add(indexRowsOf(id, record))
      if (++count % INDEXED_BETWEEN_YIELDS === 0) await yieldToRequests()
    }
  }

  /** Everything, in small frames. It may change between them: replaying the log afterwards makes it whole. */
  *snapshot(): Iterable<string[]> {
    const { last, groups } = this.changes
    yield* inFrames([...groups, { ...last, text: '' }], (frame, group) => frame.changes(group))
    yield* inFrames(this.#everyRecord(), (frame, [id, record]) => frame.put(id, record))
  }

  *#everyRecord(): Iterable<[string, StoredRecord]> {
    for (const records of this.#recordsByKind.values()) {
      // A Map yields its newest entries last, and those are in the log; without a bound, this could chase them for ever.
      let left = records.size
      for (const each of records) {
        if (left-- === 0) break
        yield each
      }
    }
  }

  #recordsLike(id: string): Map<string, StoredRecord> {
    return this.#recordsByKind.getOrInsertComputed(id.charAt(0), () => new Map())
  }
}
