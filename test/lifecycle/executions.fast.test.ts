import { ok } from 'node:assert/strict'
import * as fc from 'fast-check'
import t from 'tap'
import { decided, expiredIfUndecided } from '../../src/lifecycle/approval.ts'
import { newCall, withEvent, withSubmission } from '../../src/lifecycle/call.ts'
import { isOpen } from '../../src/lifecycle/execution.ts'
import {
  afterHandler,
  begun,
  givenUpIfTooOld,
  heldAgainst,
  interrupted,
  planned,
  reviewed,
} from '../../src/lifecycle/run.ts'
import { queue, resultFor } from '../../src/lifecycle/submission.ts'
import { EXECUTION_STATES } from '../../src/lifecycle/vocabulary.ts'
import { MINUTE, SECOND } from '../../src/support/units.ts'
import { holds } from '../fixtures/property.ts'

const MAX_AGE = 5 * MINUTE
const SUBJECT = { conversationKey: 'c1', toolCallId: 'call_0', toolName: 'refund', runId: null, userId: null }
const ENDING = { status: 'CANCELLED', body: '', argumentsSpan: null, resultSpan: null }
const OUTCOMES = [
  { kind: 'answered', resultJson: '{"ok":true}', failure: null },
  { kind: 'answered', resultJson: null, failure: 'refused' },
  { kind: 'deferred' },
  ...['did not run', 'did not run', 'crashed', 'crashed', 'may have run', 'may have run'].map((kind) => ({
    kind,
    failure: kind,
  })),
]

const policy = fc.record({ idempotent: fc.boolean(), approvalTimeoutMs: fc.constantFrom(null, null, 4 * MINUTE) })
const often = (weight, step, value = fc.constant(null)) => ({ weight, arbitrary: fc.tuple(fc.constant(step), value) })
const step = fc.oneof(
  often(12, 'turn'),
  often(10, 'answer', fc.constantFrom(...OUTCOMES)),
  often(3, 'crash'),
  often(4, 'settings', fc.option(policy, { nil: undefined })),
  often(3, 'decide', fc.constantFrom(true, true, false)),
  often(2, 'time', fc.constantFrom(SECOND, MINUTE, 4 * MINUTE)),
  often(1, 'listing', fc.constantFrom({ kind: 'unsupported' }, { kind: 'listed', tools: [] })),
  often(1, 'end'),
  often(1, 'result'),
)

const reached = new Set()

/** Plays the steps as the runner would, and keeps its own account of what the handler has seen. */
function play(first, steps) {
  let [tool, now, inFlight] = [first, 0, undefined]
  let call = planned(newCall('key', SUBJECT, false, now), tool, 'event', now)
  const truth = { hasReachedTool: false, wasHeld: false, wasApproved: false }
  const moves = {
    turn() {
      if (inFlight) return call
      const next = reviewed(interrupted(call, tool, now), tool, MAX_AGE, now)
      if (next.execution.state !== 'queued') return next
      ok(tool.idempotent || !truth.hasReachedTool, 'a tool that is not idempotent was repeated')
      ok(truth.wasApproved || !(truth.wasHeld || tool.approvalTimeoutMs), 'a tool ran without its approval')
      reached.add(truth.hasReachedTool ? 'a repeat' : truth.wasApproved ? 'an approved run' : 'a run')
      inFlight = tool
      return begun(next, next.execution, now)
    },
    answer(outcome) {
      if (!inFlight) return call
      const attempt = { at: now, durationMs: 1, status: null, detail: null }
      const next = afterHandler(call, { outcome, attempt, retryAt: now + SECOND }, inFlight, now)
      truth.hasReachedTool ||= outcome.kind !== 'did not run'
      inFlight = undefined
      return next
    },
    crash() {
      truth.hasReachedTool ||= Boolean(inFlight)
      inFlight = undefined
      return call
    },
    settings(changed) {
      tool = changed
      return call
    },
    decide(approved) {
      const next = decided(call, { approved, by: 'dana', at: now, reason: null })
      ok(!next || (call.execution.state === 'held' && !call.execution.decision), 'a second decision was taken')
      truth.wasApproved ||= Boolean(next && approved)
      return next ?? call
    },
    time(ms) {
      now += ms
      return givenUpIfTooOld(expiredIfUndecided(call, now), MAX_AGE, now)
    },
    listing: (listing) => heldAgainst(call, listing, now),
    end: () => withEvent(call, SUBJECT, ENDING, now),
    result: () =>
      call.submission ? call : withSubmission(call, queue(resultFor(call, '{"a":1}', null, 'key'), now, null), now),
  }

  for (const [name, value] of steps) {
    const before = call
    truth.wasHeld ||= before.execution.state === 'held'
    call = moves[name](value)
    const { state, reason } = call.execution
    reached.add(state)
    ok(isOpen(before.execution) || state === before.execution.state, 'a run that was over changed its state')
    ok(!before.submission || call.submission.text === before.submission.text, 'the first result did not stand')
    ok(isOpen(call.execution) || call.submission || state === 'abandoned', 'the platform is told nothing')
    ok(reason || (state !== 'failed' && state !== 'abandoned'), 'a run was dropped without a reason')
  }
}

await holds(
  t,
  'whatever happens to a run, it repeats only an idempotent tool, and never passes the gate undecided',
  fc.property(policy, fc.array(step, { minLength: 4, maxLength: 24, size: 'max' }), play),
  5000,
)
t.strictSame(
  [...reached].sort(),
  [...EXECUTION_STATES, 'a run', 'a repeat', 'an approved run'].sort(),
  'all was reached',
)
