import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'

const DEADLINE = new Date('2099-01-01T00:00:00Z')
const OTHER = { argumentsJson: { query: 'something else' } }
const NONE = { argumentsJson: undefined }

/** Each gives a function from a call to one of its events, with `changes` made to the call. */
const eventOf = (make) => (changes?) => (call) => make({ ...call, ...changes })
const start = eventOf(started)
const ask = eventOf((call) => approvalRequired(call, DEADLINE))
const end = eventOf(completed)
const fail = eventOf((call) => ended(call, { status: 'FAILED' }))

/** The rule, two events, and the anomalies of the one call that they make in either order. */
const PAIRS = [
  ['a start and an end', start(), end(), []],
  ['a request for approval and an end', ask(), end(), []],
  ['key order does not count', start({ argumentsJson: { a: 1, b: 2 } }), end({ argumentsJson: { b: 2, a: 1 } }), []],
  ['absent arguments equal {}', start(NONE), end({ argumentsJson: {} }), []],
  ['only the start names a run', start(), end({ runId: undefined }), []],
  ['only the end names a run', start({ runId: undefined }), end(), []],
  ['the end names no arguments', start(), end(NONE), []],
  ['the end names another user', start(), end({ userId: 'user_2' }), []],
  ['arguments were edited at approval', ask(), end(OTHER), ['arguments_changed']],
  ['an approval ends without arguments', ask(), end(NONE), []],
] as const

const STRANGERS = [
  ['conversation', { conversationKey: 'another' }],
  ['id', { id: 'another' }],
  ['tool name', { name: 'another' }],
  ['run', { runId: 'another' }],
  ['set of arguments', OTHER],
] as const

/** The rule, events in their order of arrival, and each one's outcome, with a letter for its call. */
const SEQUENCES = [
  ['a second end is a conflict', [start(), end(), fail()], 'recorded A, recorded A, conflict A'],
  ['a second opening is a conflict', [start(), ask()], 'recorded A, conflict A'],
  ['a repeated conflict is a duplicate', [end(), fail(), fail()], 'recorded A, conflict A, duplicate A'],
  [
    'calls alike in everything are one',
    [start(), end(), start(), end()],
    'recorded A, recorded A, duplicate A, duplicate A',
  ],
  [
    'a reused id is a call of its own',
    [start(), start(OTHER), end(OTHER), end()],
    'recorded A, recorded B, recorded B, recorded A',
  ],
  [
    'of several matches, the oldest that lacks the phase',
    [start(), start({ runId: 'run_2' }), end({ runId: undefined }), fail({ runId: undefined })],
    'recorded A, recorded B, recorded A, recorded B',
  ],
  [
    'a duplicate does not end the next call',
    [start(), start(OTHER), end(NONE), end(NONE)],
    'recorded A, recorded B, recorded A, duplicate A',
  ],
  ['equal arguments come before an approval', [ask(), start(OTHER), end(OTHER)], 'recorded A, recorded B, recorded B'],
  [
    'a second end with other arguments is a new call',
    [start(), end(), fail(OTHER)],
    'recorded A, recorded A, recorded B',
  ],
] as const

testOnBothStores(t, 'pairing', async (t, store) => {
  const { api } = await during(t, startInProcess(store.fleeting()))

  async function play(events, call = serverCall()) {
    const keys = []
    const story = []
    for (const event of events) {
      const { outcome, callKey } = (await api.deliver(event(call))).body
      if (!keys.includes(callKey)) keys.push(callKey)
      story.push(`${outcome} ${'ABCD'[keys.indexOf(callKey)]}`)
    }
    return { story: story.join(', '), first: await api.call(keys[0]) }
  }

  for (const [rule, opening, ending, anomalies] of PAIRS)
    t.test(`one call: ${rule}`, async (t) => {
      const argumentsJson = opening(serverCall()).payload.toolCall.argumentsJson ?? {}
      for (const { story, first } of [await play([opening, ending]), await play([ending, opening])]) {
        t.equal(story, 'recorded A, recorded A')
        t.has(first, { status: 'COMPLETED', phase: 'terminal', runId: 'run_1', userId: 'user_1' })
        t.strictSame([first.argumentsJson, first.anomalies], [argumentsJson, anomalies])
      }
    })

  for (const [field, changes] of STRANGERS)
    t.test(`two calls: another ${field}`, async (t) => {
      t.has(await play([start(), end(changes)]), { story: 'recorded A, recorded B', first: { status: 'EXECUTING' } })
      t.equal((await play([end(changes), start()])).story, 'recorded A, recorded B')
    })

  for (const [rule, events, story] of SEQUENCES) t.test(rule, async (t) => t.equal((await play(events)).story, story))

  t.test('missing_pre_terminal lasts until the event arrives', async (t) => {
    const call = serverCall()
    const { first } = await play([end()], call)
    t.strictSame([first.anomalies, first.startedAt], [['missing_pre_terminal'], null])
    t.strictSame((await play([start()], call)).first.anomalies, [])
  })

  t.test('conflicting_events: the first stands, and the other is kept', async (t) => {
    const { first } = await play([start(), fail(), end()])
    t.strictSame([first.status, first.resultJson, first.anomalies], ['FAILED', null, ['conflicting_events']])
    t.match(first.events[2].body, 'STATUS_COMPLETED')
  })

  t.test('no_conversation: the events still pair', async (t) => {
    const { story, first } = await play([start(), end()], serverCall({ conversationKey: undefined }))
    t.strictSame([story, first.conversationKey, first.anomalies], ['recorded A, recorded A', null, ['no_conversation']])
  })

  t.test("a call's times are its events', in UTC", async (t) => {
    const call = serverCall()
    await api.record({ ...started(call), timestamp: '2026-09-16T14:00:00+02:00' })
    const key = await api.record({ ...completed(call), timestamp: '2026-09-16T06:30:01.5-0530' })
    t.has(await api.call(key), { startedAt: '2026-09-16T12:00:00.000Z', endedAt: '2026-09-16T12:00:01.500Z' })
  })

  t.test('a passed deadline makes a call overdue, and does not end it', async (t) => {
    const call = serverCall()
    const key = await api.record(approvalRequired(call, new Date(0)))
    t.hasStrict(await api.call(key), { status: 'REQUIRES_CONFIRMATION', overdue: true, endedAt: null })
    await api.record(ended(call, { status: 'TIMED_OUT' }))
    t.hasStrict(await api.call(key), { status: 'TIMED_OUT', overdue: false })
  })
})
