import type { Reaction, Reply } from './loopback-server.ts'

/** Each fault is handed the request's ordinary handling, which it may run or skip. */
const FAULTS = {
  'time-out': () => 'hang',
  'time-out-after-applying': (handle) => {
    handle()
    return 'hang'
  },
  reset: () => 'reset',
  'reset-after-applying': (handle) => {
    handle()
    return 'reset'
  },
  throttle: () => ({ ...refusal(429, 'too many requests'), headers: { 'retry-after': '1' } }),
  fail: () => refusal(500, 'internal error'),
  reject: () => refusal(400, 'the request was refused'),
  absent: () => refusal(404, 'no such endpoint'),
} satisfies Record<string, (handle: () => Reply) => Reaction>

/** A fault by name, or the very reply to give in place of handling the request. */
export type Fault = keyof typeof FAULTS | Reply

export function inflict(fault: Fault, handle: () => Reply): Reaction {
  return typeof fault === 'string' ? FAULTS[fault](handle) : fault
}

/** A guess: the shape of the platform's errors is unknown. */
export function refusal(status: number, message: string): Reply {
  return { status, body: { message } }
}
