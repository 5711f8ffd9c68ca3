// An offset may also lack its colon, as strftime writes it. Temporal alone would take far more than RFC 3339.
const RFC_3339 = /^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:[0-5]\d(?:\.\d{1,9})?(?:[Zz]|[+-]\d\d:?\d\d)$/

/** Milliseconds since 1970, or undefined unless `text` is an RFC 3339 time on a day that exists. */
export function parseTimestamp(text: string): number | undefined {
  if (!RFC_3339.test(text)) return undefined
  try {
    return Temporal.Instant.from(text).epochMilliseconds
  } catch {
    return undefined
  }
}

export function isoTime(time: number): string
export function isoTime(time: number | null | undefined): string | null
export function isoTime(time: number | null | undefined): string | null {
  return time == null ? null : new Date(time).toISOString()
}
