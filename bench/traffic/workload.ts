import { type Call, type CallSeries, scrambledId, usualCall } from './calls.ts'
import { type CallEvent, type Envelope, usualEnvelope } from './envelopes.ts'

export interface Delivery {
  id: string
  body: string
}

/** Which event of which call. */
export interface Turn {
  number: number
  isTerminal: boolean
}

/** An endless series of deliveries. Each follows from its index, so every contender gets the same ones. */
export interface Workload {
  call: CallSeries
  envelope?: Envelope | undefined
  turn(index: number): Turn
}

export interface PairOptions {
  call?: CallSeries
  envelope?: Envelope
  /** How many calls are open at any time. A call's second event comes twice as many events after its first. */
  openCalls?: number
  terminalFirst?: boolean
}

export const OPEN_CALLS = 150

export function deliveryOf(call: Call, number: number, isTerminal: boolean, envelope = usualEnvelope): Delivery {
  const event: CallEvent = { id: scrambledId('evt', number * 2 + Number(isTerminal)), call, isTerminal }
  return { id: event.id, body: envelope(event) }
}

export function deliveryAt({ call, envelope, turn }: Workload, index: number): Delivery {
  const { number, isTerminal } = turn(index)
  return deliveryOf(call(number), number, isTerminal, envelope)
}

/** The batch of that index, among batches of `size` deliveries. */
export function batchAt(workload: Workload, index: number, size: number): Delivery {
  const bodies = Array.from({ length: size }, (_, place) => deliveryAt(workload, index * size + place).body)
  return { id: scrambledId('batch', index), body: `{"events":[${bodies.join(',')}]}` }
}

/** Opens `openCalls` calls, then ends the oldest and opens another, by turns. */
export function pairs(options: PairOptions = {}): Workload {
  const { call = usualCall, envelope, openCalls = OPEN_CALLS, terminalFirst = false } = options
  return {
    call,
    envelope,
    turn(index: number): Turn {
      const past = index - openCalls
      const isSecond = past >= 0 && past % 2 === 0
      const number = isSecond ? past / 2 : index - Math.max(0, (past + 1) / 2)
      return { number, isTerminal: isSecond !== terminalFirst }
    },
  }
}

export function startsOnly(call: CallSeries): Workload {
  return pairs({ call, openCalls: Number.MAX_SAFE_INTEGER })
}

/** Makes every `nth` delivery a repeat of one that came a hundred earlier. */
export function withDuplicates(workload: Workload, nth: number): Workload {
  return {
    ...workload,
    turn: (index) => workload.turn(Math.max(0, index - Math.floor(index / nth) - (index % nth === nth - 1 ? 100 : 0))),
  }
}
