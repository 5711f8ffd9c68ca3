/** Every error code of the API, with its usual HTTP status. */
export const ERROR_STATUSES = {
  invalid_event: 400,
  invalid_request: 400,
  tool_name_mismatch: 400,
  upstream_rejected: 400,
  invalid_signature: 401,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  request_timeout: 408,
  not_retryable: 409,
  not_decidable: 409,
  not_dismissable: 409,
  call_finished: 410,
  already_submitted: 410,
  body_too_large: 413,
  unsupported_encoding: 415,
  idempotency_conflict: 422,
  internal_error: 500,
  store_unavailable: 503,
  overloaded: 503,
  shutting_down: 503,
  upstream_not_configured: 503,
  upstream_unavailable: 503,
} as const
export type ErrorCode = keyof typeof ERROR_STATUSES

/** A failure that toolhook expects, and whose message is fit to show to the caller. */
export class ApiError extends Error {
  readonly code: ErrorCode
  readonly status: number
  /** JSON text, which is passed on untouched. */
  readonly details: string | undefined

  constructor(code: ErrorCode, message: string, status: number = ERROR_STATUSES[code], details?: string) {
    super(message)
    this.code = code
    this.status = status
    this.details = details
  }

  toJsonText(): string {
    const details = this.details === undefined ? '' : `,"details":${this.details}`
    return `{"error":{"code":"${this.code}","message":${JSON.stringify(this.message)}${details}}}`
  }
}

/** A reason not to run that only the operator can mend. The CLI prints its message, with no stack. */
export class SetupError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
