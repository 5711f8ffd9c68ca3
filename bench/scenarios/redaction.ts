import { MASK } from '../../src/support/masking/mask.ts'
import { type Contest, contests, type Side } from '../fixtures/contest.ts'
import { type CallSeries, usualCall } from '../traffic/calls.ts'
import { pairs } from '../traffic/workload.ts'
import type { Scenario } from './scenario.ts'

const REDACT = 'cardNumber,iban'

const callWithCard: CallSeries = (number) => ({
  ...usualCall(number),
  argumentsJson: `{"query":"open orders of customer ${number}","cardNumber":"${4e15 + number}","limit":20}`,
})

function redacting(which: string, call: CallSeries, shown?: Side['shown']): Contest {
  return {
    side: { name: `REDACT set, ${which}`, workload: pairs({ call }), settings: { REDACT }, shown },
    against: { name: `REDACT unset, ${which}`, workload: pairs({ call }) },
    target: 0.7,
  }
}

export const redaction: Scenario = {
  summary: `Ingest with REDACT=${REDACT}, against the same events without it`,
  run: (lab) =>
    contests(
      lab,
      redacting('no event with such a key', usualCall),
      redacting('every event with such a key', callWithCard, ([names, argumentsJson, ...rest]) => [
        names,
        { ...(argumentsJson as object), cardNumber: MASK },
        ...rest,
      ]),
    ),
}
