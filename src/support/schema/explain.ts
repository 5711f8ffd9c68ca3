import type { TSchema } from '@sinclair/typebox'
import { type TypeCheck, type ValueError, ValueErrorType } from '@sinclair/typebox/compiler'

function expectation(schema: TSchema): string {
  if (schema.expected) return schema.expected
  if (schema.const !== undefined) return String(schema.const)
  if (schema.anyOf) return `one of ${schema.anyOf.map(expectation).join(', ')}`
  if (schema.minLength) return 'a non-empty string'
  if (schema.maxItems) return `a list of ${schema.minItems} to ${schema.maxItems} items`
  if (schema.maximum) return `a whole number from ${schema.minimum} to ${schema.maximum}`
  return `${/^[aeiou]/.test(schema.type) ? 'an' : 'a'} ${schema.type}`
}

function describe({ type, path, schema, value }: ValueError, root: string): string {
  const field =
    path
      .slice(1)
      .replaceAll(/\/(\d+)(?=\/|$)/g, '[$1]')
      .replaceAll('/', '.') || root
  if (type === ValueErrorType.ObjectAdditionalProperties)
    return `${field} is not known here; use ${Object.keys(schema.properties).join(', ') || 'no parameters'}`
  return value === undefined ? `${field} is missing` : `${field} must be ${expectation(schema)}`
}

/** Says in a sentence why `value` fails its check. A schema's own `expected` option gives the wording. */
export function explain(check: TypeCheck<TSchema>, value: unknown, root: string): string {
  const error = check.Errors(value).First()
  return error ? describe(error, root) : `${root} is not valid`
}
