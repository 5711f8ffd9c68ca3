// What a frame of the journal holds: operations, as fields that each end in NUL.
import type { Content } from '../contract.ts'
import type { PackedGroup } from './change-log.ts'

const PUT = 'P'
const DELETE = 'D'
const CHANGES = 'C'
/** Stands for a part that is the same as in the record before. */
const UNCHANGED = '\x01'
const END = '\0'
/** Joining would only copy such a field once more. */
const LARGE_FIELD_LENGTH = 4096

export class Operations {
  /** Of all the fields so far. */
  length = 0
  readonly #pieces: string[] = []
  #fields: string[] = []

  put(id: string, { head, parts }: Content, before?: Content): void {
    for (const field of [PUT, id, head, String(parts.length)]) this.#add(field)
    parts.forEach((part, n) => {
      this.#add(part !== '' && part === before?.parts[n] ? UNCHANGED : part)
    })
  }

  delete(id: string): void {
    for (const field of [DELETE, id]) this.#add(field)
  }

  changes({ time, count, text }: PackedGroup): void {
    for (const field of [CHANGES, String(time), String(count), text]) this.#add(field)
  }

  /** The text, in pieces. Call it once, at the end. */
  finish(): string[] {
    this.#joinFields()
    return this.#pieces
  }

  #add(field: string): void {
    this.length += field.length + 1
    if (field.length < LARGE_FIELD_LENGTH) return void this.#fields.push(field)
    this.#joinFields()
    this.#pieces.push(field, END)
  }

  #joinFields(): void {
    this.#fields.push('')
    this.#pieces.push(this.#fields.join(END))
    this.#fields = []
  }
}

export interface ReplayTarget {
  guess(id: string): Content | undefined
  restore(id: string, content: Content | null): void
  restoreChanges(group: PackedGroup): void
}

export function replayOperations(payload: Buffer, target: ReplayTarget): void {
  let at = 0
  // Each field is decoded by itself: a slice of one long string would keep all of it in memory.
  const next = (): string => {
    const start = at
    at = payload.indexOf(0, start) + 1
    return payload.toString('utf8', start, at - 1)
  }
  while (at < payload.length) {
    const operation = next()
    if (operation === DELETE) target.restore(next(), null)
    else if (operation === CHANGES) target.restoreChanges({ time: Number(next()), count: Number(next()), text: next() })
    else {
      const id = next()
      const head = next()
      const parts = Array.from({ length: Number(next()) }, (_, n) => {
        const part = next()
        return part === UNCHANGED ? target.guess(id)?.parts[n] : part
      })
      // A snapshot is taken while writes go on, so it can lack a record that the log changes and later deletes.
      if (parts.every((part) => part !== undefined)) target.restore(id, { head, parts })
    }
  }
}
