import type { ChangeType } from '../src/lifecycle/vocabulary.ts'
import type { TerminalStatus } from '../src/platform/wire.ts'
import type { SimulatedCall } from '../src/simulator/calls.ts'

/** A contradiction is a second, different terminal event. */
export type Role = 'opening' | 'ending' | 'contradiction'

export interface EventEntry {
  acknowledgements: number
  /** A copy that was sent after an acknowledgement was taken as new, which repaired a loss and would hide it. */
  wasForgotten: boolean
}

/** The call's arguments and its result both hold `serial`, which tells calls apart where ids are reused. */
export interface CallEntry {
  serial: number
  call: SimulatedCall
  events: Partial<Record<Role, EventEntry>>
  /** The status of the ending, once that is acknowledged. */
  endedAs?: TerminalStatus
  /** Who owes the platform a result: toolhook, having acknowledged one, or the tool's handler. */
  resultOwedBy?: 'toolhook' | 'handler'
  owedChanges: ChangeType[]
  owedNotifications: ChangeType[]
}

/** What toolhook has acknowledged, as its senders saw it, and what it therefore owes. */
export class Ledger {
  readonly entries: CallEntry[] = []
  /** Answers that no correct service gives to this traffic. */
  readonly wrongAnswers: string[] = []
  readonly acknowledged = { events: 0, copies: 0, results: 0 }

  open(makeCall: (serial: number) => SimulatedCall): CallEntry {
    const serial = this.entries.length
    const entry = { serial, call: makeCall(serial), events: {}, owedChanges: [], owedNotifications: [] }
    this.entries.push(entry)
    return entry
  }

  acknowledgeEvent(event: EventEntry): void {
    this.acknowledged[event.acknowledgements++ === 0 ? 'events' : 'copies'] += 1
  }

  acknowledgeResult(entry: CallEntry): void {
    if (!entry.resultOwedBy) this.acknowledged.results += 1
    entry.resultOwedBy = 'toolhook'
  }
}

export function describe({ serial, call }: CallEntry): string {
  return `#${serial} (${call.name} ${call.id} in ${call.conversationKey})`
}
