import type { ClientToolResult, JsonObject, SimulatedCall } from './calls.ts'
import { wireApproval, wireCall } from './calls.ts'
import type { Ending } from './deliveries.ts'

export interface AppliedResult extends Ending {
  call: SimulatedCall
}

interface PendingCall {
  readonly call: SimulatedCall
  /** Set while it awaits approval. */
  deadline: Date | undefined
  resolve(result: AppliedResult): void
}

/** What the listing is to show of a call from some time on. Undefined takes it out. */
type ListingChange = readonly [at: number, pending: PendingCall, shown: JsonObject | undefined]

/** The client tools that await a result, and the record of the results that they took. */
export class PendingCalls {
  readonly applied: AppliedResult[] = []
  /** Assumed, as the worse case: how long a change takes to show in the listing. */
  listingLagMs = 0
  readonly #pending = new Set<PendingCall>()
  readonly #listed = new Map<PendingCall, JsonObject>()
  readonly #unlisted: ListingChange[] = []

  add(call: SimulatedCall, deadline?: Date): Promise<AppliedResult> {
    return new Promise((resolve) => {
      const pending = { call, deadline, resolve }
      this.#pending.add(pending)
      this.#changed(pending)
    })
  }

  approve(call: SimulatedCall): void {
    for (const pending of this.#of(call)) {
      pending.deadline = undefined
      this.#changed(pending)
    }
  }

  remove(call: SimulatedCall): void {
    for (const pending of this.#of(call)) this.#remove(pending)
  }

  listedIn(conversationKey: string): JsonObject[] {
    this.#catchUp()
    return [...this.#listed].flatMap(([{ call }, shown]) => (call.conversationKey === conversationKey ? [shown] : []))
  }

  /** A guess: the results are taken all together or not at all, the run plays no part, and approval comes first. */
  apply(conversationKey: string, results: readonly ClientToolResult[]): 'applied' | 'not-pending' | 'wrong-name' {
    const candidates = [...this.#pending].filter(
      ({ call, deadline }) => call.conversationKey === conversationKey && !deadline,
    )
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
    this.#remove(pending)
    this.applied.push(result)
    pending.resolve(result)
  }

  #of(call: SimulatedCall): PendingCall[] {
    return [...this.#pending].filter((pending) => pending.call === call)
  }

  #remove(pending: PendingCall): void {
    this.#pending.delete(pending)
    this.#changed(pending)
  }

  /** Assumed: the listing shows a call that awaits approval, as its event does. */
  #changed(pending: PendingCall): void {
    const { call, deadline } = pending
    const shown = deadline ? wireApproval(call, deadline) : wireCall(call, 'EXECUTING')
    this.#unlisted.push([Date.now(), pending, this.#pending.has(pending) ? shown : undefined])
    this.#catchUp()
  }

  #catchUp(): void {
    const lagging = this.listingLagMs > 0 ? this.#unlisted.findIndex(([at]) => at + this.listingLagMs > Date.now()) : -1
    for (const [, pending, shown] of this.#unlisted.splice(0, lagging === -1 ? this.#unlisted.length : lagging))
      if (shown) this.#listed.set(pending, shown)
      else this.#listed.delete(pending)
  }
}
