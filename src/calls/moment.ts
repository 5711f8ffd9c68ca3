import { parseTimestamp } from '../platform/timestamp.ts'
import { ApiError } from '../support/errors.ts'
import { parseDuration } from '../support/units.ts'

/** Reads a bound on time as people type it: RFC 3339, a date in UTC, or a duration ago. */
export function readMoment(name: string, typed: string, now: number): number {
  const text = typed.trim()
  const ago = parseDuration(text.replace(/\s+ago$/i, ''))
  // In a URL, the + of an offset that was not encoded arrives as a space.
  const time = parseTimestamp(
    /^[\d-]{10}$/.test(text) ? `${text}T00:00:00Z` : text.replace(/(?<=:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)/, '+'),
  )
  const moment = time ?? (ago === undefined ? undefined : now - ago)
  if (moment !== undefined) return moment
  throw new ApiError(
    'invalid_request',
    `${name} must be a time with its offset, such as 2026-09-16T12:00:00Z, a date that exists, or a duration ago, such as 2h`,
  )
}
