// The parts of https://standardschema.dev that the kit uses.
import type { JsonRecord } from '../support/json/values.ts'
import { fieldAt, invalidArguments } from './issues.ts'

interface StandardResult {
  readonly value?: unknown
  readonly issues?: readonly {
    readonly message: string
    readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[]
  }[]
}

interface StandardSchema {
  readonly '~standard': {
    readonly vendor: string
    validate(value: unknown): StandardResult | Promise<StandardResult>
    readonly jsonSchema?: { input(options: { target: string; libraryOptions?: JsonRecord }): JsonRecord }
  }
}

/** Without this, Zod says that a date has no JSON Schema, but not which field has one. */
const ZOD_OPTIONS = {
  unrepresentable({ path, message }: { path: PropertyKey[]; message: string }): never {
    throw new Error(`${message}, at ${fieldAt(path)}`)
  },
}

export function isStandardSchema(schema: unknown): schema is StandardSchema {
  return '~standard' in Object(schema)
}

export function declaredBy({ '~standard': { vendor, jsonSchema } }: StandardSchema): JsonRecord {
  if (!jsonSchema)
    throw new Error(`this ${vendor} schema has no ~standard.jsonSchema to declare. Use Zod 4, TypeBox or JSON Schema`)
  return jsonSchema.input({ target: 'draft-2020-12', ...(vendor === 'zod' && { libraryOptions: ZOD_OPTIONS }) })
}

export async function parseWith(schema: StandardSchema, args: unknown): Promise<unknown> {
  const { value, issues } = await schema['~standard'].validate(args)
  if (!issues) return value
  throw invalidArguments(
    issues.map(({ message, path = [] }) => ({
      message,
      path: Array.from(path, (step) => (typeof step === 'object' ? step.key : step)),
    })),
  )
}
