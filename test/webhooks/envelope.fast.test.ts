import { randomUUID } from 'node:crypto'
import t from 'tap'
import { APPROVAL_EVENT, STARTED_EVENT } from '../../src/platform/wire.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'

const NOON = '2026-09-16T12:00:00.000Z'
const toolCall = (fields = { status: 'EXECUTING' }) => ({ id: randomUUID(), name: 'lookup', ...fields })

testOnBothStores(t, 'the usual places', async (t, store) => {
  const { api } = await during(t, startInProcess(store.fleeting()))
  const read = async (body, headers) => api.call((await api.deliver(body, headers)).body.callKey)
  const around = (envelope, headers) => read({ ...envelope, payload: { toolCall: toolCall() } }, headers)

  /** Offers all the places at once, then takes the winner away, until none is left. */
  async function winInOrder(t, places, valueAt, reading) {
    for (const [first, winner] of places.entries()) {
      const offered = places.map((place, n) => [place, valueAt(n)]).slice(first)
      const body = Object.fromEntries(offered.filter(([place]) => !place.includes('-')).reverse())
      const headers = Object.fromEntries(offered.filter(([place]) => place.includes('-')))
      t.equal(reading(await around(body, headers)), valueAt(first), winner)
    }
  }

  t.test('the payload', async (t) => {
    const named = (name) => ({ toolCall: toolCall({ name, status: 'EXECUTING' }) })
    t.has(await read({ data: {}, payload: named('payload') }), { toolName: 'payload' })
    t.has(await read({ data: named('data'), payload: null }), { toolName: 'data' })
    t.has(await read(named('top')), { toolName: 'top' })
    refused(t, await api.deliver({ ...named('top'), data: {} }), 400, 'invalid_event', /toolCall is missing/)
  })

  t.test("the event's name", async (t) => {
    const places = [
      'eventType',
      'event_type',
      'eventName',
      'event_name',
      'type',
      'event',
      'ce-type',
      'x-outpost-topic',
      'webhook-topic',
    ]
    await winInOrder(
      t,
      places,
      (n) => `tool_call.${n}`,
      (call) => call.events[0].name,
    )
    t.equal((await around({})).events[0].name, STARTED_EVENT, 'without one, the status tells')
    const implied = await read({ toolCall: toolCall({}) }, { 'ce-type': APPROVAL_EVENT })
    t.equal(implied.status, 'REQUIRES_CONFIRMATION')
  })

  t.test("the event's id", async (t) => {
    await winInOrder(
      t,
      ['eventId', 'event_id', 'id'],
      (n) => `evt_${n}`,
      (call) => call.events[0].id,
    )
    t.match((await around({}, { 'ce-id': 'later' })).events[0].id, /^msg_/, 'webhook-id comes before ce-id')
  })

  t.test('the time', async (t) => {
    await winInOrder(
      t,
      ['timestamp', 'occurredAt', 'occurred_at', 'createdAt', 'created_at', 'time', 'ce-time'],
      (n) => `2026-09-16T12:0${n}:00.000Z`,
      (call) => call.startedAt,
    )
    for (const timestamp of ['2026-09-16T14:00:00+02:00', Date.parse(NOON), Date.parse(NOON) / 1000])
      t.equal((await around({ timestamp })).startedAt, NOON, String(timestamp))
    for (const timestamp of [undefined, 'yesterday', '2026-02-30T00:00:00Z', {}, 1e300]) {
      const call = await around({ timestamp })
      t.equal(call.startedAt, call.events[0].receivedAt, `${timestamp} gives the time of receipt`)
    }
  })

  t.test('the conversation, the run and the user', async (t) => {
    const shows = ({ conversationKey, runId, userId, anomalies }) =>
      t.strictSame([conversationKey, runId, userId, anomalies], ['c', 'r', 'u', []])
    const others = { conversationKey: 'x', runId: 'x', userId: 'x' }
    for (const values of [
      { conversationKey: 'c', runId: 'r', userId: 'u' },
      { conversationId: 'c', runId: 'r', user_id: 'u' },
      { conversation_key: 'c', run_id: 'r', user_id: 'u' },
      { conversation_id: 'c', run_id: 'r', userId: 'u' },
    ]) {
      shows(await around({ ...others, eventContext: others, context: values }))
      shows(await around({ ...others, eventContext: values }))
      shows(await around({ event_context: values, context: { conversationKey: '', runId: null } }))
      shows(await read({ ...values, data: { ...others, toolCall: toolCall() } }))
      shows(await read({ data: { ...values, toolCall: toolCall() } }))
    }
  })

  t.test('a numeric key keeps its digits', async (t) => {
    const body = `{"context":{"conversationId":12345678901234567891,"userId":7},"toolCall":${JSON.stringify(toolCall())}}`
    t.hasStrict(await read(body), { conversationKey: '12345678901234567891', userId: '7' })
  })

  t.test("a tool's argument is not the conversation", async (t) => {
    const call = await read({ toolCall: toolCall({ status: 'EXECUTING', argumentsJson: { conversation_id: 'c' } }) })
    t.hasStrict(call, { conversationKey: null, runId: null, userId: null, anomalies: ['no_conversation'] })
  })
})

testOnBothStores(t, 'a setting replaces its row', async (t, store) => {
  const { api } = await during(
    t,
    startInProcess({
      ...store.fleeting(),
      ENVELOPE_PAYLOAD: '/records/0/body',
      ENVELOPE_EVENT_NAME: 'header:X-Event-Name',
      ENVELOPE_EVENT_ID: '/meta/a~1b~0c',
      ENVELOPE_TIME: '/meta/sent',
      ENVELOPE_CONVERSATION: '/meta/thread',
      ENVELOPE_RUN: 'header:x-run',
      ENVELOPE_USER: '/records/0/body/owner',
    }),
  )
  const usual = { eventType: STARTED_EVENT, eventId: 'x', context: { conversationKey: 'x', runId: 'x', userId: 'x' } }
  const send = async (body, headers) =>
    api.call((await api.deliver({ ...usual, ...body }, { 'x-event-name': APPROVAL_EVENT, ...headers })).body.callKey)

  const records = [{ body: { owner: 'u', toolCall: toolCall({ argumentsJson: { a: 1 } }) } }]
  t.hasStrict(await send({ meta: { 'a/b~c': 'evt', sent: NOON, thread: 'c' }, records }, { 'x-run': 'r' }), {
    status: 'REQUIRES_CONFIRMATION',
    argumentsJson: { a: 1 },
    conversationKey: 'c',
    runId: 'r',
    userId: 'u',
    startedAt: NOON,
    events: [{ name: APPROVAL_EVENT, id: 'evt' }],
  })

  const bare = await send({ records: [{ body: { toolCall: toolCall({}) } }] })
  t.hasStrict(bare, { conversationKey: null, runId: null, userId: null, events: [{ id: null }] }, 'with no fallback')
  refused(t, await api.deliver({ payload: { toolCall: toolCall() } }), 400, 'invalid_event', /ENVELOPE_PAYLOAD/)
})
