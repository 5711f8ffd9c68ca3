import type { TLocalizedValidationError as Violation } from 'typebox/error'
import { Compile, Errors, Meta, Pointer } from 'typebox/schema'
import type { JsonRecord } from '../support/json/values.ts'
import { fieldAt, type Issue } from './issues.ts'

/** The one draft that knows both `$defs` and the tuples that TypeBox writes. */
const META_SCHEMA = Meta['https://json-schema.org/draft/2019-09/schema']
/** These only repeat that something inside them failed. */
const SUMMARIES = ['anyOf', 'oneOf', 'additionalProperties']

const isAlternative = ({ schemaPath }: Violation): boolean => /\/(any|one)Of\/\d+$/.test(schemaPath)

function messageFor(violation: Violation): string {
  if (violation.keyword === 'boolean') return 'is not allowed'
  if (violation.keyword === 'const') return 'must be equal to one of the allowed values'
  return violation.message
}

/** One issue for each field. Of a union's alternatives, those that got further into the value say more. */
function issuesFrom(violations: readonly Violation[]): Issue[] {
  const isOutdone = (violation: Violation): boolean =>
    (isAlternative(violation) || SUMMARIES.includes(violation.keyword)) &&
    violations.some(({ instancePath }) => instancePath.startsWith(`${violation.instancePath}/`))
  const byField = Map.groupBy(
    violations.filter((violation) => !isOutdone(violation)),
    ({ instancePath }) => instancePath,
  )
  return Array.from(byField, ([pointer, all]) => {
    const specific = all.filter(({ keyword }) => !SUMMARIES.includes(keyword))
    const messages = new Set((specific.length > 0 ? specific : all).map(messageFor))
    return { path: Pointer.Fragments(pointer), message: [...messages].join(all.some(isAlternative) ? ' or ' : ' and ') }
  })
}

/** Gives a check, which finds nothing in a valid value. A `type` that JSON lacks would let any value pass, so it throws. */
export function compileJsonSchema(schema: JsonRecord): (value: unknown) => Issue[] | undefined {
  const [isValid, faults] = Errors(META_SCHEMA, schema)
  if (!isValid) throw new Error(`parameters is not valid JSON Schema at ${fieldAt(issuesFrom(faults)[0]?.path ?? [])}`)
  const validator = Compile(schema)
  return (value) => (validator.Check(value) ? undefined : issuesFrom(validator.Errors(value)[1]))
}
