import { type Call, type CallSeries, scrambledId, usualCall } from './calls.ts'
import { type CallEvent, type Envelope, usualEnvelope } from './envelopes.ts'

export interface Delivery {
  id: string
  body: string
}

/** An endless series of deliveries. Each follows from its index, so every contender gets the same ones. */
export interface Workload {
  delivery(index: number): Delivery
  /** How many of the first `count` deliveries are no duplicate. */
  distinct(count: number): number
}

export interface PairOptions {
  call?: CallSeries
  envelope?: Envelope
  /** How many calls are open at any time. A call's second event comes twice as many events after its first. */
  openCalls?: number
  terminalFirst?: boolean
}

const OPEN_CALLS = 150

export function deliveryOf(call: Call, number: number, isTerminal: boolean, envelope = usualEnvelope): Delivery {
  const event: CallEvent = { id: scrambledId('evt', number * 2 + Number(isTerminal)), call, isTerminal }
  return { id: event.id, body: envelope(event) }
}

/** Opens `openCalls` calls, then ends the oldest and opens another, by turns. */
export function pairs(options: PairOptions = {}): Workload {
  const { call = usualCall, envelope, openCalls = OPEN_CALLS, terminalFirst = false } = options
  return {
    delivery(index: number): Delivery {
      const turn = index - openCalls
      const isSecond = turn >= 0 && turn % 2 === 0
      const number = isSecond ? turn / 2 : index - Math.max(0, (turn + 1) / 2)
      return deliveryOf(call(number), number, isSecond !== terminalFirst, envelope)
    },
    distinct: (count) => count,
  }
}

export function startsOnly(call: CallSeries): Workload {
  return pairs({ call, openCalls: Number.MAX_SAFE_INTEGER })
}

/** Makes every `nth` delivery a repeat of one that came a hundred earlier. */
export function withDuplicates(workload: Workload, nth: number): Workload {
  const distinct = (count: number): number => count - Math.floor(count / nth)
  return {
    delivery: (index) => workload.delivery(Math.max(0, distinct(index) - (index % nth === nth - 1 ? 100 : 0))),
    distinct,
  }
}
