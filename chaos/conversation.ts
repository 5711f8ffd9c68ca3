import { TERMINAL_STATUSES } from '../src/platform/wire.ts'
import { clientCall, type SimulatedCall, serverCall } from '../src/simulator/calls.ts'
import { approvalRequired, type Ending, ended, started } from '../src/simulator/deliveries.ts'
import type { Platform } from '../src/simulator/platform.ts'
import type { Clients } from './clients.ts'
import type { CallEntry, Ledger } from './ledger.ts'
import type { Random } from './random.ts'
import { HANDLED_TOOL } from './tool-handler.ts'

const HOUR_MS = 3_600_000

export interface Cast {
  clients: Clients
  ledger: Ledger
  platform: Platform
}

/**
 * A few calls, one after another, that reuse an id as models do. The platform refuses a repeat only until the id is
 * pending again, so the reuse is what lets a careless resend be applied twice. But nobody can call back a request that
 * is already on its way, so where there may be one, the next call takes a new id.
 */
export class Conversation {
  readonly #key: string
  readonly #cast: Cast
  readonly #random: Random
  #run = 0
  #callId = 0

  constructor(key: string, cast: Cast, random: Random) {
    this.#key = key
    this.#cast = cast
    this.#random = random
  }

  async play(): Promise<void> {
    for (let calls = this.#random.between(1, 5); calls > 0; calls--) {
      const roll = this.#random.between(1, 100)
      if (roll <= 12) await this.#submittedTool()
      else if (roll <= 15) await this.#handledTool()
      else if (roll <= 17) await this.#undecidedApproval()
      else await this.#serverTool()
      if (this.#random.happens(0.5)) this.#run += 1
    }
  }

  async #serverTool(): Promise<void> {
    const entry = this.#open(serverCall, { name: this.#random.pick(['search', 'fetch', 'summarise']) })
    const [status, otherStatus] = this.#random.shuffle(TERMINAL_STATUSES) as [Ending['status'], Ending['status']]
    const ending = { status, executionTimeMs: this.#random.between(1, 2_000) }
    const order = this.#random.pick(['in order', 'in order', 'in order', 'in order', 'reversed', 'racing'])

    if (order === 'in order') await this.#start(entry)
    await Promise.all([order === 'racing' && this.#start(entry), this.#end(entry, ending)])
    if (order === 'reversed') await this.#start(entry)
    if (order === 'in order') entry.owedChanges.push('call.started')
    if (this.#random.happens(0.03)) {
      await this.#cast.clients.deliver(entry, 'contradiction', ended(entry.call, { status: otherStatus }), this.#random)
    }
  }

  async #submittedTool(): Promise<void> {
    const { clients } = this.#cast
    const entry = this.#open(clientCall, { name: 'lookup' })
    const applied = this.#awaitResult(entry)
    const isEventLate = this.#random.happens(0.25)
    const copies = this.#random.happens(0.1) ? 2 : 1

    if (!isEventLate) await this.#start(entry)
    const requests = await Promise.all(Array.from({ length: copies }, () => clients.submit(entry)))
    if (requests.some((count) => count > 1)) this.#callId += 1
    if (isEventLate) await this.#start(entry)
    await this.#endWithResult(entry, await applied)
  }

  async #handledTool(): Promise<void> {
    const entry = this.#open(clientCall, { name: HANDLED_TOOL })
    const applied = this.#awaitResult(entry)
    await this.#start(entry)
    entry.resultOwedBy = 'handler'
    await this.#endWithResult(entry, await applied)
  }

  /** It stays open, so its notification stays true and may not be dropped. */
  async #undecidedApproval(): Promise<void> {
    const entry = this.#open(serverCall, { name: 'refund', id: `approval_${this.#callId++}` })
    const delivery = approvalRequired(entry.call, new Date(Date.now() + HOUR_MS))
    await this.#cast.clients.deliver(entry, 'opening', delivery, this.#random)
    entry.owedChanges.push('call.approval_required')
    entry.owedNotifications.push('call.approval_required')
  }

  #open(makeCall: typeof serverCall, details: Partial<SimulatedCall>): CallEntry {
    const identity = { conversationKey: this.#key, runId: `run_${this.#run}`, id: `call_${this.#callId}` }
    return this.#cast.ledger.open((serial) => makeCall({ ...identity, argumentsJson: { serial }, ...details }))
  }

  /** Once a call has been listed as pending, a resend and the attempt that it replaces may both be on their way. */
  async #awaitResult({ call }: CallEntry): Promise<Ending> {
    const { platform } = this.#cast
    const earlierRequests = platform.requests.length
    const applied = await platform.awaitResult(call)
    const wasListed = platform.requests
      .slice(earlierRequests)
      .some(({ endpoint, body }) => endpoint === 'list' && body?.conversationKey === this.#key)
    if (wasListed) this.#callId += 1
    return applied
  }

  #start(entry: CallEntry): Promise<void> {
    return this.#cast.clients.deliver(entry, 'opening', started(entry.call), this.#random)
  }

  async #end(entry: CallEntry, ending: Ending): Promise<void> {
    await this.#cast.clients.deliver(entry, 'ending', ended(entry.call, ending), this.#random)
    entry.endedAs = ending.status
    entry.owedChanges.push('call.ended')
  }

  async #endWithResult(entry: CallEntry, applied: Ending): Promise<void> {
    await this.#end(entry, applied)
    entry.owedChanges.push('call.started', 'result.delivered')
    entry.owedNotifications.push('result.delivered')
  }
}
