import assert from 'node:assert/strict'
import * as fc from 'fast-check'
import t from 'tap'
import { Deadlines } from '../../src/calls/deadlines.ts'
import { parseSettings } from '../../src/config/parse-settings.ts'
import { KINDS } from '../../src/kinds.ts'
import { APPROVAL_EVENT, COMPLETED_EVENT, STARTED_EVENT } from '../../src/platform/wire.ts'
import { deleteAll } from '../../src/store/bulk.ts'
import { HOUR } from '../../src/support/units.ts'
import { headerFilter } from '../../src/webhooks/headers.ts'
import { rulesFrom } from '../../src/webhooks/reading/rules.ts'
import { Receiver } from '../../src/webhooks/receiver.ts'
import { Recorder } from '../../src/webhooks/recorder.ts'
import { Recall } from '../../src/webhooks/replay/recall.ts'
import { Replay } from '../../src/webhooks/replay/replay.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { holds } from '../fixtures/property.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { kept } from './fixtures.ts'

const BEGINNING = Date.now() - HOUR / 2

/** Few values, so that calls share ids, and events repeat and conflict. A start without a status needs its name. */
const anyEvent = fc.record({
  what: fc.constantFrom(
    [STARTED_EVENT, { status: 'EXECUTING' }],
    [STARTED_EVENT, {}],
    [APPROVAL_EVENT, {}],
    [COMPLETED_EVENT, { status: 'COMPLETED' }],
    ['llm.step_done', { status: 'FAILED' }],
  ),
  argumentsJson: fc.constantFrom({ n: 1 }, { n: 1 }, { n: 2 }, undefined),
  thread: fc.constantFrom('c1', 'c2'),
  turn: fc.constantFrom('r1', 'r2', undefined),
  person: fc.constantFrom('u1', 'u2'),
  minute: fc.constantFrom(1, 2, undefined),
})

const toolCallOf = ({ what, argumentsJson }) => ({ id: 'call_0', name: 'lookup', ...what[1], argumentsJson })
const odd = (event, thread) => ({
  source: 'llm.gateway',
  kind: event.what[0],
  content: { toolCall: toolCallOf(event) },
  meta: { thread, turn: event.turn, at: event.minute && `2026-09-16T12:0${event.minute}:00Z` },
})
const usual = (event) => ({
  eventType: event.what[0],
  conversationKey: event.thread,
  payload: { toolCall: toolCallOf(event) },
})

const ODD_SHAPES = [
  ([event]) => odd(event, event.thread),
  (events) => events.map((event) => odd(event, event.thread)),
  (events) => ({ meta: { thread: events[0].thread }, records: events.map((event) => odd(event)) }),
]
const OTHER_SHAPES = [
  ([event]) => usual(event),
  (events) => ({ events: events.map(usual) }),
  ([event, ...events]) => ({ ...usual(event), events: events.map(usual) }),
  (events) => ({ eventType: 'llm.summary', payload: { steps: events.map(usual) } }),
]

const deliveriesIn = (shapes) =>
  fc.tuple(fc.constantFrom(...shapes), fc.array(anyEvent, { minLength: 1, maxLength: 3 })).map(([shape, events]) => ({
    body: JSON.stringify(shape(events)),
    headers: { 'x-person': events[0].person },
  }))

/** The right value of each setting comes first. */
const CHOICES = {
  ENVELOPE_PAYLOAD: ['/content', '/content', '/content', '/records/0/content'],
  ENVELOPE_BATCH: ['/records'],
  ENVELOPE_EVENT_NAME: ['/kind', '/source'],
  ENVELOPE_CONVERSATION: ['/meta/thread', '/meta/turn'],
  ENVELOPE_RUN: ['/meta/turn', '/kind'],
  ENVELOPE_USER: ['header:x-person', '/source'],
  ENVELOPE_TIME: ['/meta/at'],
  IGNORE_EVENTS: ['llm.nothing', 'llm.step_done'],
}
const forEachSetting = (pick) => Object.fromEntries(Object.entries(CHOICES).map(([name, all]) => [name, pick(all)]))
const RIGHT = forEachSetting(([right]) => right)
const anySettings = fc.record(forEachSetting((all) => fc.constantFrom(...all, '')))

testOnBothStores(t, 'any order of settings and replays', async (t, store) => {
  const { api, app } = await during(t, startInProcess(store.fleeting()))
  const { database, calls, quarantine, problems } = app
  const recorder = new Recorder(database, calls, new Deadlines(database, calls, HOUR), headerFilter([], []))
  const rulesUnder = (settings) => rulesFrom(parseSettings(settings))
  const empty = () => deleteAll(database, KINDS, '')

  const deliver = (settings, { body, headers }, n) =>
    new Receiver(rulesUnder(settings), recorder, quarantine, problems)
      .receive({ bytes: Buffer.from(body), headers, receivedAt: BEGINNING + n, batch: null })
      .catch((error) => assert.equal(error.code, 'invalid_event'))

  function replay(settings) {
    const rules = rulesUnder(settings)
    return new Replay(rules, new Recall(database, calls, rules, HOUR), recorder, quarantine).run()
  }

  /** As when the process dies: after so many commits, no other begins. */
  async function cutShort(commits, work) {
    const begun = []
    const fault = new Error('cut short')
    for (const method of ['transact', 'transactEvenWhenFull'])
      database[method] = (...args) => {
        if (begun.length >= commits) return Promise.reject(fault)
        begun.push(Object.getPrototypeOf(database)[method].apply(database, args))
        return begun.at(-1)
      }
    await work().catch((error) => assert.equal(error, fault))
    await Promise.all(begun)
    await new Promise(setImmediate)
    delete database.transact
    delete database.transactEvenWhenFull
  }

  const wholeCalls = async () => Promise.all((await api.calls()).map(({ key }) => api.call(key)))

  const anyStep = fc.oneof(
    {
      weight: 3,
      arbitrary: fc.record({ settings: anySettings, delivery: deliveriesIn([...ODD_SHAPES, ...OTHER_SHAPES]) }),
    },
    fc.record({ replays: fc.array(anySettings, { minLength: 1, maxLength: 2 }) }),
    fc.record({ settings: anySettings, commits: fc.nat(8) }),
  )
  await holds(
    t,
    'every toolCall is in a call or in quarantine',
    fc.asyncProperty(fc.array(anyStep, { minLength: 6, maxLength: 14 }), async (steps) => {
      await empty()
      const sent = []
      for (const [n, { settings, delivery, replays, commits }] of steps.entries()) {
        if (delivery) {
          // Its own id tells each toolCall from every other, so that none can stand in for one that is lost.
          const body = delivery.body.replaceAll(
            '"lookup"',
            () => `"lookup","mark":"#${sent.push(`#${sent.length + 1}#`)}#"`,
          )
          await deliver({ ...settings, IGNORE_EVENTS: '' }, { ...delivery, body }, n)
        } else if (replays) await Promise.all(replays.map(replay))
        else await cutShort(commits, () => replay(settings))
        // A call has read only one toolCall of each body.
        const recorded = (await wholeCalls()).flatMap(({ events }) => events.map(({ body }) => /#\d+#/.exec(body)))
        const held = JSON.stringify([recorded, await kept(api)])
        assert.deepEqual(
          sent.filter((mark) => !held.includes(mark)),
          [],
        )
      }
    }),
    40,
  )

  async function endOf(deliveries, steps) {
    await empty()
    for (const [n, delivery] of deliveries.entries()) await deliver({}, delivery, n)
    for (const [settings, commits] of steps) await cutShort(commits ?? Number.POSITIVE_INFINITY, () => replay(settings))
    await replay(RIGHT)
    const calls = await wholeCalls()
    await replay(RIGHT)
    assert.deepEqual(await wholeCalls(), calls, 'a further replay changes nothing')
    return {
      calls: calls.map(({ key: _, createdAt: __, ...call }) => JSON.stringify(call)).sort(),
      quarantined: (await kept(api)).map(({ body }) => body).sort(),
    }
  }
  await holds(
    t,
    'settings found step by step end in the same calls as in one step',
    fc.asyncProperty(
      fc.array(deliveriesIn(ODD_SHAPES), { minLength: 2, maxLength: 6 }),
      fc.array(fc.tuple(anySettings, fc.option(fc.nat(12), { freq: 2 })), { minLength: 1, maxLength: 4 }),
      async (deliveries, steps) => assert.deepEqual(await endOf(deliveries, steps), await endOf(deliveries, [])),
    ),
    60,
  )
})
