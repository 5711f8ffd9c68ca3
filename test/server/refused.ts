import type { Test } from 'tap'
import type { ErrorAnswer } from '../../src/server/responses.ts'
import type { Answer } from '../../src/simulator/exchange.ts'
import type { ErrorCode } from '../../src/support/errors.ts'

/** Asserts the status, the code, and a message that names the cause. */
export function refused(t: Test, answer: Answer, status: number, code: ErrorCode, cause = /\w/): void {
  const { error } = (answer.body ?? {}) as Partial<ErrorAnswer>
  const holds = answer.status === status && error?.code === code && cause.test(error.message)
  t.currentAssert = refused
  t.ok(holds, `${status} ${code}: ${cause}`, { answer: `${answer.status} ${answer.text.slice(0, 500)}` })
}
