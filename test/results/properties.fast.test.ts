import { deepStrictEqual } from 'node:assert/strict'
import * as fc from 'fast-check'
import t from 'tap'
import { dueIndex, JOB } from '../../src/jobs/job.ts'
import { readDue } from '../../src/jobs/sweep.ts'
import { FORWARD_QUEUE } from '../../src/results/outgoing.ts'
import { clientCall, submissionFor } from '../../src/simulator/calls.ts'
import { ended, started } from '../../src/simulator/deliveries.ts'
import { SECOND } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { holds } from '../fixtures/property.ts'
import { testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { startRunning } from '../tools/running.ts'

const FAULTS = [{ status: 429 }, { status: 408 }, { status: 401 }, { status: 503 }, 'reset', 'reset-after-applying']
const sometimes = fc.constantFrom(false, false, false, true)
const step = fc.tuple(fc.constantFrom('event', 'answer', 'answer', 'wait'), fc.nat(5))

/** One turn of a conversation: the model calls `call_0` again, and then some things happen. */
const turn = fc.record({
  repeatsArguments: sometimes,
  startIsPrompt: sometimes,
  faults: fc.option(fc.array(fc.constantFrom(...FAULTS), { minLength: 1, maxLength: 2 }), { nil: [], freq: 4 }),
  crash: fc.constantFrom(undefined, undefined, undefined, 'before sending', 'after sending'),
  listingFails: sometimes,
  steps: fc.array(step, { minLength: 1, maxLength: 3, size: 'max' }),
})
const history = fc.record({
  answeredBy: fc.constantFrom('handler', 'key', 'key', 'client', 'client'),
  lacksListing: sometimes,
  turns: fc.array(turn, { minLength: 3, maxLength: 5, size: 'max' }),
})

const CALM = {
  repeatsArguments: false,
  startIsPrompt: false,
  faults: [],
  crash: undefined,
  listingFails: false,
  steps: [],
}
/** Histories that chance may miss: a resend, a takeover and a late answer, each before the next call's start has come. */
const DANGERS = [
  ['client', { faults: [{ status: 429, headers: { 'retry-after': '20' } }], steps: [['answer', 0]] }, {}],
  ['client', { crash: 'before sending', steps: [['answer', 0]] }, {}],
  ['key', { startIsPrompt: true }, { steps: [['answer', 1]] }],
].map(([answeredBy, ...turns]) => [
  { answeredBy, lacksListing: false, turns: turns.map((each) => ({ ...CALM, ...each })) },
])

testOnBothStores(t, 'with one id for every call', async (t, store) => {
  const clock = controlClock(t)
  const { here, there, replicas, platform, handler } = await startRunning(
    t,
    { ...store.fleeting(), LOG_LEVEL: 'silent' },
    { handler: {} },
  )
  handler.respond = ({ body }) => ({ status: 200, body: { of: body.call.runId } })
  let crashes = []
  let sending = 0
  const seen = { applied: 0, withheld: 0, crashed: 0 }

  for (const { app } of replicas) {
    // To the store, a task that throws is a process that died: its lease stays, and nothing is recorded.
    const { submit } = app.platform
    app.platform.submit = async (...request) => {
      const crash = crashes.shift()
      const answer = crash !== 'before sending' && (await submit.apply(app.platform, request))
      if (!crash) return answer
      seen.crashed++
      throw new Error(crash)
    }
    const forwarder = app.duties.queues.find(({ names }) => names.includes(FORWARD_QUEUE))
    const { send } = forwarder
    forwarder.send = (...what) => {
      sending++
      return send.apply(forwarder, what).finally(() => sending--)
    }
  }

  /** No protocol could help a result whose call is replaced between its listing and its sending. */
  const atRest = (then = () => {}) =>
    until(
      'nothing is being sent',
      async () => {
        const { found } = await readDue(replicas[0].app.database, JOB, [dueIndex(FORWARD_QUEUE)], Date.now())
        const running = await Promise.all(['queued', 'running'].map((execution) => here.calls({ execution })))
        // A lease that is due is watched for a while before it is taken over.
        if (sending === 0 && found.some(({ value }) => value.lease)) clock.advance(5 * SECOND)
        if (found.length > 0 || running.flat().length > 0 || sending > 0) return false
        then()
        return true
      },
      { intervalMs: 1 },
    )

  const property = fc.property(history, async ({ answeredBy, lacksListing, turns }) => {
    const { conversationKey } = clientCall()
    const [calls, events, starts, keys] = [[], [], new Map(), new Map()]
    const results = () => platform.applied.filter(({ call }) => call.conversationKey === conversationKey)
    const deliver = async (event, n) => {
      const { body } = await (n % 2 ? here : there).deliver(event)
      if (event.payload.toolCall.status.endsWith('EXECUTING')) keys.set(event.context.runId, body.callKey)
    }
    platform.recover()
    if (lacksListing) platform.misbehave('absent', { conversationKey, on: 'list' })

    for (const [n, { repeatsArguments, startIsPrompt, faults, crash, listingFails, steps }] of turns.entries()) {
      const last = calls.at(-1)
      const isAlike = repeatsArguments && last
      const call = clientCall({
        conversationKey,
        id: 'call_0',
        name: answeredBy,
        runId: `run_${n}`,
        argumentsJson: isAlike ? last.argumentsJson : { n },
      })
      const start = started(call)
      starts.set(call.runId, start)
      const endLast = () => {
        const result = results().find((each) => each.call === last)
        // The platform gives a call more than 10 s, and this outlasts a lease too.
        if (last && !result) clock.advance(21 * SECOND)
        if (last) events.push(ended(last, result ?? { status: 'TIMED_OUT' }))
        platform.abandon(last)
      }
      // Where no listing can tell it from an earlier call, only its start can.
      const needsStart = lacksListing || calls.some(({ argumentsJson }) => argumentsJson === call.argumentsJson)
      if (needsStart)
        await atRest(endLast)
          .then(() => atRest())
          .then(() => deliver(start, n))
      await atRest(() => {
        if (!needsStart) endLast()
        void platform.awaitResult(call)
      })
      calls.push(call)
      events.push(start)
      await atRest()
      crashes = [crash]
      for (const fault of faults) platform.misbehave(fault, { conversationKey, on: 'submit', times: 1 })
      if (listingFails) platform.misbehave('fail', { conversationKey, on: 'list', times: 1 })
      if (startIsPrompt) await deliver(start, n)

      for (const [step, back] of steps) {
        const { runId } = calls.at(answeredBy === 'key' ? -1 - (back % calls.length) : -1)
        const isAnswering = step === 'answer'
        if (isAnswering && !keys.has(runId)) await deliver(starts.get(runId), back)
        if (step === 'event') await deliver(events.at(back < 3 ? -1 : -1 - (back % events.length)), back)
        if (step === 'wait') clock.advance(21 * SECOND)
        if (isAnswering && answeredBy === 'key') await there.post(`/v1/calls/${keys.get(runId)}/result`, { of: runId })
        if (isAnswering && answeredBy === 'client') await there.submit(submissionFor(call, { of: runId }))
        await atRest()
      }
    }

    crashes = []
    for (const _ of ['a lease runs out', 'a retry is due']) await atRest(() => clock.advance(21 * SECOND))
    await atRest(() => platform.abandon(calls.at(-1)))
    for (const { call, resultJson } of results()) deepStrictEqual(resultJson, { of: call.runId })
    seen.applied += results().length
    seen.withheld += (await here.calls({ conversationKey, submission: 'superseded' })).length
  })

  await holds(t, 'no order of events, outage or crash gives a result to another call', property, 60, DANGERS)
  t.ok(
    Object.values(seen).every((count) => count >= 5),
    `each of these happened: ${JSON.stringify(seen)}`,
  )
})
