import { isDeepStrictEqual } from 'node:util'
import type { TObject } from '@sinclair/typebox'
import { Unreadable } from '../support/json/parse.ts'
import { isRecord, type JsonRecord } from '../support/json/values.ts'

export function snakeCase(name: string): string {
  return name.replaceAll(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)
}

export function camelCase(name: string): string {
  return name.replaceAll(/(?<=[a-z\d])_([a-z\d])/g, (_, letter: string) => letter.toUpperCase())
}

/** A field under both of the names that protobuf JSON allows. */
export class Field {
  readonly name: string
  readonly #snakeName: string

  constructor(name: string) {
    this.name = name
    this.#snakeName = snakeCase(name)
  }

  /** The name under which `message` sets this field, if it does. Null counts as unset. */
  keyIn(message: JsonRecord): string | undefined {
    if (message[this.name] != null) return this.name
    return message[this.#snakeName] == null ? undefined : this.#snakeName
  }

  valueIn(message: JsonRecord): unknown {
    const value = message[this.name]
    if (this.#snakeName === this.name) return value ?? undefined
    const other = message[this.#snakeName]
    if (value != null && other != null && !isDeepStrictEqual(value, other))
      throw new Unreadable(`${this.name} and ${this.#snakeName} are one field, but hold different values`)
    return value ?? other ?? undefined
  }
}

function isPlain(message: JsonRecord): boolean {
  for (const key in message) if (message[key] === null || key.includes('_')) return false
  return true
}

/** Makes a function that readies a message for a check against `schema`: known fields in camelCase, and no nulls. */
export function fieldReader(schema: TObject): (message: unknown) => unknown {
  const fields = Object.keys(schema.properties).map((name) => new Field(name))
  return (message) => {
    if (!isRecord(message) || isPlain(message)) return message
    const known: JsonRecord = {}
    for (const field of fields) {
      const value = field.valueIn(message)
      if (value !== undefined) known[field.name] = value
    }
    return known
  }
}
