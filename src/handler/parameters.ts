import type { Static } from 'typebox'
import type { JsonRecord } from '../support/json/values.ts'
import { isRecord } from '../support/json/values.ts'
import { invalidArguments } from './issues.ts'
import { compileJsonSchema } from './json-schema.ts'
import { declaredBy, isStandardSchema, parseWith } from './standard-schema.ts'

/** What `run` gets: the output of a Standard Schema, the `static` of TypeBox 0.34, or what JSON Schema allows. */
export type ArgumentsOf<Schema> = Schema extends { readonly '~standard': { readonly types?: infer Types } }
  ? Types extends { readonly output: infer Output }
    ? Output
    : never
  : Schema extends { static: infer Value; params: unknown[] }
    ? Value
    : Schema extends object
      ? Static<Schema>
      : never

export interface ToolParameters<Arguments> {
  /** What the model is told to send. */
  readonly jsonSchema: JsonRecord
  /** Gives what `run` takes, or rejects with a `ToolError` that names the fields at fault. */
  parse(args: unknown): Promise<Arguments>
}

/** JSON Schema ignores keywords that it does not know, so a bare `{ order: Type.String() }` would check nothing. */
function requireObject(schema: unknown): JsonRecord {
  if (isRecord(schema) && Object.getPrototypeOf(schema) === Object.prototype) {
    const isComposed = ['allOf', 'anyOf', 'oneOf', '$ref'].some((keyword) => keyword in schema)
    if (schema.type === 'object' || (schema.type === undefined && isComposed)) return schema
  }
  throw new Error("parameters must be the schema of an object: Type.Object(…), z.object(…) or { type: 'object', … }")
}

export function readParameters<Schema extends object>(schema: Schema): ToolParameters<ArgumentsOf<Schema>> {
  if (isStandardSchema(schema))
    return {
      jsonSchema: requireObject(declaredBy(schema)),
      parse: (args) => parseWith(schema, args) as Promise<ArgumentsOf<Schema>>,
    }
  const issuesIn = compileJsonSchema(requireObject(schema))
  return {
    // This leaves TypeBox's own marks behind.
    jsonSchema: JSON.parse(JSON.stringify(schema)),
    async parse(args) {
      const issues = issuesIn(args)
      if (issues) throw invalidArguments(issues)
      return args as ArgumentsOf<Schema>
    },
  }
}
