import * as fc from 'fast-check'
import t from 'tap'
import { newCall, withSubmission } from '../../src/lifecycle/call.ts'
import { finished } from '../../src/lifecycle/execution.ts'
import { digestsOfListed } from '../../src/lifecycle/listed.ts'
import { placeListed, plannedAsListed } from '../../src/lifecycle/place-listed.ts'
import { NO_SIGHTINGS, sightingOf, withListing } from '../../src/lifecycle/sightings.ts'
import { queue, resultFor } from '../../src/lifecycle/submission.ts'
import { holds } from '../fixtures/property.ts'

const TOOL = { id: 'call_0', name: 'refund', argumentsJson: '{"n":1}', status: 'EXECUTING' }
const SUBJECT = { conversationKey: 'c', toolCallId: TOOL.id, toolName: TOOL.name, runId: null, userId: null }
const POLICY = { idempotent: false, approvalTimeoutMs: null }

/** The model makes the very same call again and again. Time is in seconds, with a listing in each unless it fails. */
function play({ calls, lag, failing }) {
  const known = []
  let sightings = NO_SIGHTINGS
  const pendingAt = []
  let [begun, beginsAt, answerAt] = [0, 1 + calls[0].thinks, Number.POSITIVE_INFINITY]
  let isPending = false
  for (let second = 1; second < 500; second++) {
    const now = second * 1000
    if (second === beginsAt) [isPending, begun] = [true, begun + 1]
    if (second === answerAt) {
      const call = known.pop()
      const answered = { ...call, execution: finished(call.execution, 'succeeded') }
      known.push(withSubmission(answered, queue(resultFor(call, '{}', null, 'handler'), now, null), now))
      isPending = false
      beginsAt = second + (calls[begun]?.thinks ?? Number.NaN)
      if (beginsAt === second) [isPending, begun] = [true, begun + 1]
    }
    pendingAt[second] = isPending
    if (failing.includes(second)) continue
    const seen = pendingAt[second - lag] ? [sightingOf(sightings, digestsOfListed(TOOL), now + 1)] : []
    const evidence = {
      namesakes: known,
      createdAt: ({ key }) => Number(key),
      sighting: seen[0],
      toolAsksApproval: false,
    }
    if (seen[0] && placeListed(TOOL, evidence).verdict === 'new') {
      known.push(plannedAsListed(newCall(String(now + 2), SUBJECT, true, now + 2), TOOL, POLICY, now + 2))
      if (known.length > begun) return { runs: known.length, begun }
      answerAt = second + calls[begun - 1].takes
    }
    sightings = withListing(sightings, seen, now + 1, now + 3)
  }
  return { runs: known.length, begun }
}

const histories = (shortestThinking, mostFailures) =>
  fc.record({
    calls: fc.array(
      fc.record({ thinks: fc.integer({ min: shortestThinking, max: 40 }), takes: fc.integer({ min: 1, max: 10 }) }),
      { minLength: 1, maxLength: 5 },
    ),
    lag: fc.nat(40),
    failing: fc.array(fc.nat(120), { maxLength: mostFailures, size: 'max' }),
  })

holds(
  t,
  'however the listing lags or fails, no call runs twice',
  fc.property(histories(0, 60), (history) => {
    const { runs, begun } = play(history)
    return runs <= begun
  }),
  300,
)

holds(
  t,
  'a repeat runs if a listing falls between it and the call before',
  fc.property(histories(1, 0), (history) => play(history).runs === history.calls.length),
  300,
)
