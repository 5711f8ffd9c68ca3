import type { Static } from '@sinclair/typebox'
import { CloneType, type TSchema, Type } from '@sinclair/typebox'
import { ERROR_STATUSES, type ErrorCode } from '../support/errors.ts'
import { Nullable } from '../support/schema/building-blocks.ts'

export type ErrorAnswer = Static<typeof ErrorAnswer>
export const ErrorAnswer = Type.Object({
  error: Type.Object({ code: Type.String(), message: Type.String(), details: Type.Optional(Type.Unknown()) }),
})

export const NextCursor = Nullable(Type.String(), { description: 'Pass it as `cursor`; null at the end' })

/** The responses of a route's schema for these codes. */
export function errors(...codes: ErrorCode[]): object {
  const responses: Record<number, TSchema> = {}
  for (const status of new Set(codes.map((code) => ERROR_STATUSES[code]))) {
    const description = [...new Set(codes)].filter((code) => ERROR_STATUSES[code] === status).join(', ')
    responses[status] = CloneType(ErrorAnswer, { description })
  }
  return responses
}

export const READ_ERRORS: ErrorCode[] = [
  'invalid_request',
  'unauthorized',
  'forbidden',
  'store_unavailable',
  'overloaded',
]
export const WRITE_ERRORS: ErrorCode[] = [...READ_ERRORS, 'body_too_large', 'unsupported_encoding']
