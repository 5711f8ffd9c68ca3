import t from 'tap'
import { clientCall, serverCall } from '../../src/simulator/calls.ts'
import { completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { deployInProcess, startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { refused } from '../server/refused.ts'
import { kept, misplaced, NOTHING_REPLAYED, replay, withoutContext } from './fixtures.ts'

const NOON = '2026-09-16T12:00:00.000Z'
const outcomesOf = ({ body }) => body.outcomes.map(({ outcome }) => outcome)
const many = (length, make) => Array.from({ length }, (_, n) => make(n))

testOnBothStores(t, 'a batch', async (t, store) => {
  const { here: api, there } = await deployInProcess(t, { ...store.fleeting(), IGNORE_EVENTS: 'llm.summary' })

  t.test('answers for each event, and keeps the text of each', async (t) => {
    const call = serverCall({ argumentsJson: { note: 'é ], "x' } })
    const texts = [
      started(call),
      started(serverCall({ id: '' })),
      { type: 'llm.other' },
      started(call),
      completed(call),
    ]
      .concat(ended(call, { status: 'FAILED' }))
      .map((event) => JSON.stringify(event, null, 1).replace('"note"', '"n": 9007199254740993, "note"'))
    const answer = await api.deliver(`\ufeff [\r\n${texts.join(' ,\r\n')}\r\n]\r\n`)
    t.strictSame(outcomesOf(answer), ['recorded', 'quarantined', 'ignored', 'duplicate', 'recorded', 'conflict'])
    const { events, status } = await there.call(answer.body.outcomes[0].callKey)
    t.strictSame([status, events.map(({ body }) => body)], ['COMPLETED', [texts[0], texts[4], texts[5]]])
    t.hasStrict(await kept(there), [{ body: texts[1], batch: { index: 1, wrapper: '[]' } }])
    t.strictSame((await api.read('/v1/problems')).ignored, { 'llm.other': 1 })
    t.match((await api.get('/metrics')).text, 'toolhook_deliveries_total{outcome="quarantined"} 1')
    t.strictSame((await api.deliver({ events: [] })).body, { outcomes: [] })
  })

  t.test('lends its events what they lack, but not its name or its id', async (t) => {
    const { payload } = started(serverCall())
    const around = { type: 'llm.tool_call_completed', id: 'b', timestamp: NOON, context: serverCall({ runId: 'r' }) }
    const own = started(serverCall({ runId: undefined, userId: 'own' }))
    const { body } = await api.deliver({ ...around, events: [{ payload }, own] })
    const [bare, other] = await Promise.all(body.outcomes.map(({ callKey }) => api.call(callKey)))
    t.hasStrict(bare, {
      conversationKey: around.context.conversationKey,
      runId: 'r',
      userId: 'user_1',
      startedAt: NOON,
    })
    t.match(bare.events, [{ name: 'llm.tool_call_started', id: /^msg_/ }])
    t.hasStrict(other, { ...own.context, runId: 'r', startedAt: own.timestamp })
  })

  t.test('pairs the calls that reuse an id, though two replicas get it at once', async (t) => {
    const conversationKey = 'reused'
    const calls = many(12, (n) => serverCall({ conversationKey, id: 'call_0', argumentsJson: { n } }))
    const events = calls.flatMap((call, n) => [started(call), completed({ ...call, argumentsJson: undefined }, { n })])
    const answers = await Promise.all([api.deliver(events), there.deliver(events)])
    t.equal(answers.flatMap(outcomesOf).filter((outcome) => outcome === 'recorded').length, 24)
    t.strictSame(
      (await api.calls({ conversationKey })).map((call) => [call.argumentsJson.n, call.resultJson.n]).reverse(),
      many(12, (n) => [n, n]),
    )
  })

  t.test('causes the changes that its events would cause alone', async (t) => {
    const call = serverCall()
    const stream = await during(t, there.stream({ conversationKey: call.conversationKey }))
    await api.deliver([started(call), completed(call)])
    const changes = await until('both changes', () => stream.events.length === 2 && stream.events)
    t.strictSame(
      changes.map(({ event }) => event),
      ['call.started', 'call.ended'],
    )
  })

  t.test('quarantines the conflicts that their call has no room for', async (t) => {
    const call = serverCall()
    const answer = await api.deliver(many(10, (copy) => completed(call, { copy })))
    t.strictSame(outcomesOf(answer), ['recorded', ...many(9, () => 'conflict')])
    t.match((await kept(api))[0], { callKey: answer.body.outcomes[0].callKey, body: '"copy":9' })
  })

  t.test('is none with a toolCall outside it, or with a name that is ignored', async (t) => {
    t.has((await api.deliver({ ...started(serverCall()), events: [1] })).body, { outcome: 'recorded' })
    const both = { ...started(serverCall()), events: [started(serverCall())] }
    refused(t, await api.deliver(both), 400, 'invalid_event', /second toolCall/)
    t.strictSame((await api.deliver({ type: 'llm.summary', events: both.events })).body, { outcome: 'ignored' })
  })
})

testOnBothStores(t, 'over 1,000 events are quarantined whole, and a replay splits them', async (t, store) => {
  const { api } = await during(t, startInProcess(store.fleeting()))
  const padding = Object.fromEntries(many(50, (n) => [`field${n}`, n]))
  const events = many(1001, () => ({ ...started(serverCall()), ...padding }))
  t.strictSame(new Set(outcomesOf(await api.deliver(events.slice(1)))), new Set(['recorded']))
  const tooMany = [...events, { type: 'llm.other' }, 7]
  refused(t, await api.deliver(tooMany), 400, 'invalid_event', /over 1000 events/)
  t.has(await api.stats(), { total: 1000, quarantined: 1 })
  t.strictSame(await replay(api), { ...NOTHING_REPLAYED, replayed: 1001, remaining: 2, ignored: 1 })
  t.strictSame(
    (await kept(api)).map(({ body }) => body),
    ['7', '{"type":"llm.other"}'],
  )
  t.has(await api.stats(), { total: 1001 })
})

testOnBothStores(t, 'what is around an event is kept with it, for a later setting', async (t, store) => {
  const { api, restart } = await during(t, startInProcess(store.fresh()))
  const event = withoutContext(started(serverCall()))
  for (const thread of ['a', 'b']) await api.deliver({ thread, log: 'x'.repeat(1e5), events: [misplaced(event)] })
  for (const thread of ['c', 'd']) await api.deliver({ thread, events: [event] })
  t.strictSame(
    (await kept(api)).map(({ batch }) => batch.wrapper).sort(),
    ['a', 'b'].map((thread) => `{"thread":"${thread}","log":null,"events":[]}`),
    'without what is long',
  )
  await restart({ ENVELOPE_CONVERSATION: '/thread' })
  await replay(api)
  await restart({ ENVELOPE_PAYLOAD: '/detail' })
  await replay(api)
  t.strictSame((await api.calls()).map(({ conversationKey }) => conversationKey).sort(), ['a', 'b', 'c', 'd'])
})

testOnBothStores(t, 'the platform is asked about the same call again, in the midst of a batch', async (t, store) => {
  const platform = await during(t, Platform.start())
  const { api } = await during(t, startInProcess({ ...store.fleeting(), ...platform.settings }))
  const [repeated, retried] = [clientCall(), clientCall()]
  void platform.awaitResult(repeated)
  const answer = await api.deliver(
    [repeated, retried].flatMap((call) => [started(call), completed(call), started(call)]),
  )
  t.strictSame(outcomesOf(answer), ['recorded', 'recorded', 'recorded', 'recorded', 'recorded', 'duplicate'])
  t.has(await api.stats(), { total: 3 })
})

t.test('without room for its unreadable events, a batch is neither acknowledged nor split', async (t) => {
  const { api, restart } = await during(t, startInProcess({ DATA_DIR: scratchDir(), QUARANTINE_MAX_BYTES: '5kB' }))
  const events = [started(serverCall()), 'x'.repeat(3000)]
  refused(t, await api.deliver({ records: events }), 400, 'invalid_event')
  refused(t, await api.deliver({ events }), 503, 'store_unavailable', /QUARANTINE_MAX_BYTES/)
  await restart({ ENVELOPE_BATCH: '/records' })
  t.has(await replay(api), { replayed: 0, remaining: 1 })
  t.match(await kept(api), [{ reason: /no room/, body: '"records"' }])
})

for (const [ENVELOPE_PAYLOAD, wrap] of [
  ['/events/0/payload', (events) => ({ events })],
  ['/0/payload', (events) => events],
  ['/a/records/0/payload', (records) => ({ a: { records } })],
])
  t.test(`ENVELOPE_PAYLOAD=${ENVELOPE_PAYLOAD} reads an only element, and skips no other`, async (t) => {
    const { api } = await during(t, startInProcess({ ENVELOPE_PAYLOAD }))
    t.has((await api.deliver(wrap([started(serverCall())]))).body, { outcome: 'recorded' })
    const several = wrap([started(serverCall()), { type: 'llm.other' }])
    refused(t, await api.deliver(several), 400, 'invalid_event', /ENVELOPE_BATCH/)
  })
