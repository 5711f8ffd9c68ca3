import type { TObject, TSchema } from '@sinclair/typebox'
import { TypeCompiler } from '@sinclair/typebox/compiler'
import type { FastifySchemaCompiler } from 'fastify'
import { STATUS_PREFIX } from '../platform/wire.ts'
import { ApiError } from '../support/errors.ts'
import { attempt, decodeBody, parseJson, Unreadable } from '../support/json/parse.ts'
import type { JsonRecord } from '../support/json/values.ts'
import { explain } from '../support/schema/explain.ts'
import { AS_BYTES } from './route-schema.ts'

const plain = (word: string): string => word.trim().toUpperCase().replace(STATUS_PREFIX, '').replaceAll('-', '_')

/** A URL holds only text. Numbers, booleans and fixed words are read from it as people type them. */
function fromText(schema: TSchema | undefined, text: unknown): unknown {
  if (!schema || typeof text !== 'string') return text
  if (schema.type === 'integer') return /^\s*\d+\s*$/.test(text) ? Number(text) : text
  const choices: unknown[] =
    schema.type === 'boolean' ? [true, false] : (schema.anyOf ?? []).map((one: TSchema) => one.const)
  return choices.find((choice) => plain(String(choice)) === plain(text)) ?? text
}

const NO_BYTES = Buffer.alloc(0)

function readTexts(schema: TObject, texts: JsonRecord): JsonRecord {
  return Object.fromEntries(
    Object.entries(texts).map(([name, text]) => [name, fromText(schema.properties[name], text)]),
  )
}

/** Fastify's own validator would coerce values and drop unknown ones. */
export const compileValidator: FastifySchemaCompiler<TObject> = ({ schema, httpPart }) => {
  if (AS_BYTES in schema) return (bytes: Buffer | null) => ({ value: bytes ?? NO_BYTES })
  // Headers are listed for the reference. All are text, and all are optional.
  if (httpPart === 'headers') return () => true
  const check = TypeCompiler.Compile(schema)
  const isBody = httpPart === 'body'
  const read = (input: unknown): unknown => {
    const value = isBody
      ? parseJson(decodeBody((input as Buffer | null) ?? NO_BYTES)).value
      : readTexts(schema, input as JsonRecord)
    if (check.Check(value)) return value
    throw new Unreadable(explain(check, value, isBody ? 'the body' : 'the URL'))
  }
  return (input: unknown) => {
    const value = attempt(() => read(input))
    return value instanceof Unreadable ? { error: new ApiError('invalid_request', value.message) } : { value }
  }
}
