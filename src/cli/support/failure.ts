export const EXIT_CODES = { failed: 1, usage: 2, unavailable: 3, unauthorized: 4 } as const

/** Ends a command with one line on standard error, and the exit code of its kind. */
export class Failure extends Error {
  readonly kind: keyof typeof EXIT_CODES

  constructor(kind: keyof typeof EXIT_CODES, message: string) {
    super(message)
    this.kind = kind
  }
}
