import { CloneType, type TSchema } from '@sinclair/typebox'
import { ERROR_STATUSES, type ErrorCode } from '../refusal.js'
import { ErrorAnswer } from '../schemas/answers.js'

/** The responses of a route's schema for these codes. */
export function errors(...codes: ErrorCode[]): Record<number, TSchema> {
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
