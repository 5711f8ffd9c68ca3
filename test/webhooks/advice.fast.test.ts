import t from 'tap'
import { parseSettings } from '../../src/config/parse-settings.ts'
import { serverCall } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { advise } from '../../src/webhooks/advice/advise.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'
import { replay, withoutContext } from './fixtures.ts'

const usual = started(serverCall({ argumentsJson: { conversation_id: 'only an argument' } }))
const bare = withoutContext(usual)
const { eventType, payload } = usual

function adviceOn(body, settings = {}, headers = {}) {
  const bytes = Buffer.from(typeof body === 'string' ? body : JSON.stringify(body))
  return advise({ bytes, headers, receivedAt: 0, batch: null }, parseSettings(settings)).advice
}

const SUGGESTED = {
  'nothing for the usual envelope': [[usual], []],
  "nothing from a tool's arguments": [[bare], []],
  'nothing for what is not JSON': [['{'], []],
  'a header': [[bare, {}, { 'x-conversation-id': 'c1' }], ['ENVELOPE_CONVERSATION=header:x-conversation-id']],
  'no header that changes with each attempt': [[{ payload }, {}, { 'webhook-timestamp': '1790000000' }], []],
  'an escaped pointer': [[{ ...bare, 'a/b': { run_id: 'r' } }], ["ENVELOPE_RUN='/a~1b/run_id'"]],
  'quotes, where a shell needs them': [[{ ...bare, '$(a b)': { runId: 'r' } }], ["ENVELOPE_RUN='/$(a b)/runId'"]],
  'no place that quotes cannot hold': [[{ ...bare, "it's": { runId: 'r' }, '\u001b': { userId: 'u' } }], []],
  'to unset a wrong setting': [[usual, { ENVELOPE_USER: '/absent' }], ['ENVELOPE_USER=']],
  "the event's name over a name like it": [
    [{ type: 'llm.gateway', kind: eventType, payload }],
    ['ENVELOPE_EVENT_NAME=/kind'],
  ],
  'the array of a batch, then places in its events and around them': [
    [{ thread: 'c', data: { records: [{ type: 'llm.other' }, { body: payload }] } }],
    ['ENVELOPE_BATCH=/data/records', 'ENVELOPE_PAYLOAD=/body', 'ENVELOPE_CONVERSATION=/thread'],
  ],
  'a batch in place of a pointer into it': [
    [{ records: [usual, usual] }, { ENVELOPE_PAYLOAD: '/records/0/payload' }],
    ['ENVELOPE_BATCH=/records', 'ENVELOPE_PAYLOAD='],
  ],
  'the same for a bare array': [[[usual, usual], { ENVELOPE_PAYLOAD: '/0/payload' }], ['ENVELOPE_PAYLOAD=']],
}

for (const [name, [input, lines]] of Object.entries(SUGGESTED))
  t.strictSame(
    adviceOn(...input).suggestions.map(({ line }) => line),
    lines,
    `it suggests ${name}`,
  )

t.test('IGNORE_EVENTS is offered only for what seems another kind of event', async (t) => {
  const step = { eventType: 'llm.step_changed', payload: { step: payload } }
  t.strictSame(adviceOn(step, { IGNORE_EVENTS: 'llm.a' }).ignore, {
    eventName: 'llm.step_changed',
    line: 'IGNORE_EVENTS=llm.a,llm.step_changed',
  })
  t.ok(adviceOn({ eventType: 'llm.tool_call_delta', payload: { text: 'a' } }).ignore)
  for (const name of [eventType, 'llm.tool_failed', 'notification', undefined])
    t.equal(adviceOn({ ...step, eventType: name }).ignore, null, String(name))
  t.equal(adviceOn({ ...step, kind: eventType }).ignore, null, 'nor when the name was misread')
})

t.test('a body with too many values gets its reason', async (t) => {
  const dense = Object.fromEntries(Array.from({ length: 60_000 }, (_, n) => [`k${n}`, n]))
  t.match(adviceOn({ ...dense, records: [usual] }), { outcome: 'quarantined', reason: /50000 values/ })
})

testOnBothStores(t, 'the advice alone leads to a whole call', async (t, store) => {
  const { api, restart } = await during(t, startInProcess(store.fresh()))
  const follow = async (suggestions) => {
    await restart(Object.fromEntries(suggestions.map(({ setting, place }) => [setting, place])))
    await replay(api)
    return (await api.read('/v1/advice')).advice
  }
  const call = serverCall()
  for (const { eventType, payload } of [started(call), completed(call)])
    await api.deliver({ kind: eventType, message: payload, room: 'c7' }, { 'x-user-id': 'u7' })
  await api.deliver('not JSON')

  const [first, second] = (await api.read('/v1/advice')).advice
  t.match([first.deliveryIds.length, first.outcome, second.reason], [2, 'no_conversation', /not JSON/])
  t.has(first, await api.read(`/v1/quarantine/${first.deliveryIds[0]}/advice`))
  refused(t, await api.get('/v1/quarantine/nonsense/advice'), 404, 'not_found')

  const { conversationChoices, callKeys } = (await follow(first.suggestions)).find(({ callKeys }) => callKeys.length)
  t.strictSame(
    callKeys,
    (await api.calls()).map(({ key }) => key),
  )
  t.hasStrict(conversationChoices, [{ line: 'ENVELOPE_CONVERSATION=/room', finds: 'c7' }])
  t.strictSame(
    (await follow(conversationChoices)).flatMap(({ callKeys }) => callKeys),
    [],
  )
  t.hasStrict(await api.calls(), [{ conversationKey: 'c7', userId: 'u7', status: 'COMPLETED', anomalies: [] }])
})
