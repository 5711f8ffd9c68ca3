import { type Static, Type } from '@sinclair/typebox'
import { OneOf, Time } from '../support/schema/building-blocks.ts'

/** The gravest first. */
export const PROBLEM_CODES = [
  'store_unwritable',
  'deliveries_refused',
  'upstream_unauthorized',
  'tools_failing',
  'notifications_failing',
] as const
export type ProblemCode = (typeof PROBLEM_CODES)[number]

export type Problem = Static<typeof Problem>
export const Problem = Type.Object({
  code: OneOf(PROBLEM_CODES),
  count: Type.Integer({ description: 'Attempts that met it in the last hour' }),
  lastAt: Time,
  message: Type.String({ description: 'The latest cause, and what to do' }),
})

export type ProblemReport = Static<typeof ProblemReport>
export const ProblemReport = Type.Object({
  problems: Type.Array(Problem, { description: 'The gravest first' }),
  ignored: Type.Record(Type.String(), Type.Integer(), {
    description: 'Events of other kinds in the last hour, by name: up to 100 names, and the rest as `(other)`',
  }),
})
