import type { Static } from '@sinclair/typebox'
import { CloneType, type TSchema, Type } from '@sinclair/typebox'
import { ERROR_STATUSES, type ErrorCode } from '../support/errors.ts'
import { Nullable } from '../support/schema/building-blocks.ts'

export type ErrorAnswer = Static<typeof ErrorAnswer>
export const ErrorAnswer = Type.Object({
  error: Type.Object({ code: Type.String(), message: Type.String(), details: Type.Optional(Type.Unknown()) }),
})

const ERROR_MEANINGS: Record<ErrorCode, string> = {
  invalid_event: 'The delivery is authentic, but cannot be read. It is kept in quarantine.',
  invalid_request: 'A parameter or a field is missing, unknown or bad. The message names it.',
  tool_name_mismatch: 'No call fits the result, and an open call with its id has another name.',
  upstream_rejected:
    "The platform refused it. The status is the platform's own, or 502 for a redirect, and its body is in `details`. A corrected result may follow.",
  invalid_signature: 'The signature is missing, wrong or too old.',
  unauthorized: 'The token is missing or wrong.',
  forbidden: 'The token is known, but its role may not do this.',
  not_found: 'There is no such thing. It may have passed RETENTION.',
  request_timeout: 'The request took longer than REQUEST_TIMEOUT to arrive.',
  not_retryable: 'The result is neither `failed` nor `rejected`, or its call has ended.',
  not_decidable: 'The call is not held, or someone has decided first, or the time to decide has passed.',
  not_dismissable: 'The call is not overdue, or is held for a decision.',
  call_finished: 'Every result is for a call that has ended without it. Do not send it again.',
  already_submitted: 'The call has a result already. Do not send it again.',
  body_too_large: 'The body is larger than MAX_BODY_BYTES, or past another bound that the message names.',
  unsupported_encoding: 'The body has a Content-Encoding that toolhook does not read.',
  idempotency_conflict: 'This Idempotency-Key has been used with another body.',
  internal_error: 'A fault in toolhook. The log has the cause.',
  store_unavailable: 'The store is down, slow or full. Try again after Retry-After.',
  overloaded: 'Too many requests are in flight. Try again after Retry-After.',
  shutting_down: 'This replica is stopping. Try again, at another if there is one.',
  upstream_not_configured: 'UPSTREAM_URL is not set.',
  upstream_unavailable:
    'The platform had to be asked, and gave no usable answer. A route that waits for it answers 502, or 504 after a timeout.',
}

export const NextCursor = Nullable(Type.String(), { description: 'Pass it as `cursor`; null at the end' })

/** The responses of a route's schema for these codes, each with its meaning. */
export function errors(...codes: ErrorCode[]): object {
  const responses: Record<number, TSchema> = {}
  for (const [status, ofStatus] of Map.groupBy(new Set(codes), (code) => ERROR_STATUSES[code])) {
    const description = ofStatus.map((code) => `- \`${code}\`: ${ERROR_MEANINGS[code]}`).join('\n')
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
