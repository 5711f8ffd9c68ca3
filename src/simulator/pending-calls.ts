import type { ClientToolResult, JsonObject, SimulatedCall } from './calls.ts'
import type { Ending } from './deliveries.ts'

export interface AppliedResult extends Ending {
  call: SimulatedCall
}

interface PendingCall {
  call: SimulatedCall
  resolve(result: AppliedResult): void
}

/** The client tools that await a result, and the record of the results that they took. */
export class PendingCalls {
  readonly applied: AppliedResult[] = []
  readonly #pending = new Set<PendingCall>()

  add(call: SimulatedCall): Promise<AppliedResult> {
    return new Promise((resolve) => this.#pending.add({ call, resolve }))
  }

  remove(call: SimulatedCall): void {
    for (const pending of this.#pending) if (pending.call === call) this.#pending.delete(pending)
  }

  in(conversationKey: string): SimulatedCall[] {
    return this.#in(conversationKey).map(({ call }) => call)
  }

  /** A guess: the results are taken all together or not at all, and the run plays no part. */
  apply(conversationKey: string, results: readonly ClientToolResult[]): 'applied' | 'not-pending' | 'wrong-name' {
    const candidates = this.#in(conversationKey)
    const matches = new Map<PendingCall, ClientToolResult>()
    for (const result of results) {
      const pending = candidates.find((each) => each.call.id === result.toolCallId && !matches.has(each))
      if (!pending) return 'not-pending'
      if (pending.call.name !== result.toolName) return 'wrong-name'
      matches.set(pending, result)
    }
    for (const [pending, { resultJson }] of matches) this.#settle(pending, resultJson)
    return 'applied'
  }

  /** Documented: a non-empty `resultJson` alone makes the call COMPLETED. */
  #settle(pending: PendingCall, resultJson: JsonObject | undefined): void {
    const succeeded = Object.keys(resultJson ?? {}).length > 0
    const ending: Ending = succeeded ? { status: 'COMPLETED', resultJson } : { status: 'FAILED' }
    const result = { ...ending, call: pending.call }
    this.#pending.delete(pending)
    this.applied.push(result)
    pending.resolve(result)
  }

  #in(conversationKey: string): PendingCall[] {
    return [...this.#pending].filter(({ call }) => call.conversationKey === conversationKey)
  }
}
