import { type Contest, contests } from '../fixtures/contest.ts'
import type { CallSeries } from '../traffic/calls.ts'
import { CALLS_AT_ONCE, callsAtOnce, callsInTurn, LENGTHS } from '../traffic/conversations.ts'
import { pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

function withOneId(shape: string, call: CallSeries): Contest {
  return {
    side: { name: `call_0, ${shape}`, workload: pairs({ call: (number) => ({ ...call(number), id: 'call_0' }) }) },
    against: { name: `distinct ids, ${shape}`, workload: pairs({ call }) },
    target: 0.7,
  }
}

export const reusedIds: Scenario = {
  summary: 'Every call is call_0, against the same conversations with distinct ids',
  run: (lab) =>
    contests(
      lab,
      withOneId(`${LENGTHS[0]} to ${LENGTHS.at(-1)} calls in turn`, callsInTurn),
      withOneId(`${CALLS_AT_ONCE} calls at once`, callsAtOnce),
    ),
}
