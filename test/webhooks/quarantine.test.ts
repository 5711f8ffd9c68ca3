import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, started } from '../../src/simulator/deliveries.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startPeer } from '../fixtures/peer.ts'
import { launchService } from '../fixtures/service.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'

const replay = async (api) => (await api.post('/v1/quarantine/replay')).body
const kept = async (api) => (await api.read('/v1/quarantine')).deliveries
const misplaced = ({ payload, ...envelope }) => ({ ...envelope, detail: payload })

testOnBothStores(t, 'quarantine', async (t, store) => {
  const { api } = await during(t, launchService({ ...store.fresh(), QUARANTINE_MAX_BYTES: '20kB' }))
  t.afterEach(async () => {
    for (const { id } of await kept(api)) await api.request('DELETE', `/v1/quarantine/${id}`)
  })

  t.test('keeps each distinct body once, until it is discarded', async (t) => {
    await Promise.all(['first', 'first', 'first'].map((body) => api.deliver(body)))
    await api.deliver('second')
    const page = await api.read('/v1/quarantine?limit=1')
    const rest = await api.read(`/v1/quarantine?limit=1&cursor=${page.nextCursor}`)
    const deliveries = [...page.deliveries, ...rest.deliveries]
    t.equal(rest.nextCursor, null)
    t.strictSame(deliveries.map(({ body }) => body).sort(), ['first', 'second'])
    t.strictSame(Object.keys(deliveries[0]).sort(), ['body', 'id', 'reason', 'receivedAt'])
    t.strictSame(await replay(api), { replayed: 0, remaining: 2, moved: 0 })

    const discard = (id) => api.request('DELETE', `/v1/quarantine/${id}`)
    t.has(await discard(deliveries[0].id), { status: 204, text: '' })
    t.strictSame(await kept(api), [deliveries[1]])
    for (const id of [deliveries[0].id, 'nonsense', 's0quarantine', await api.record(started(serverCall()))])
      refused(t, await discard(id), 404, 'not_found')
  })

  t.test('answers 503 when full, and has room again after a discard', async (t) => {
    const [first, second] = ['a', 'b'].map((letter) => letter.repeat(12_000))
    refused(t, await api.deliver(first), 400, 'invalid_event')
    refused(t, await api.deliver(second), 503, 'store_unavailable', /QUARANTINE_MAX_BYTES/)
    refused(t, await api.deliver(first), 400, 'invalid_event')
    t.ok(await api.record(started(serverCall())), 'a valid event is still recorded')
    await api.request('DELETE', `/v1/quarantine/${(await kept(api))[0].id}`)
    refused(t, await api.deliver(second), 400, 'invalid_event')
  })

  t.test('takes the conflicting copies that a call has no room for', async (t) => {
    const call = serverCall()
    const key = await api.record(completed(call, { copy: 0 }))
    for (let copy = 1; copy <= 9; copy++)
      t.strictSame((await api.deliver(completed(call, { copy }))).body, { outcome: 'conflict', callKey: key })
    t.equal((await api.deliver(started(call))).body.outcome, 'recorded', 'the other phase still fits')
    const { events, resultJson } = await api.call(key)
    t.strictSame([events.length, resultJson], [10, { copy: 0 }])
    t.match(await kept(api), [{ reason: /8 conflicting events/, body: '"copy":9' }])
    t.has(await replay(api), { replayed: 0, remaining: 1 })
  })
})

t.test('a large call keeps only its first conflicting event', async (t) => {
  const { api } = await during(t, launchService())
  const call = serverCall()
  const deliver = (copy) => api.record(completed(call, { copy, text: 'x'.repeat(2 ** 21) }))
  const [key] = [await deliver(0), await deliver(1), await deliver(2)]
  const { events, anomalies } = await api.call(key)
  t.same([events.length, anomalies.includes('conflicting_events')], [2, true])
  t.match((await kept(api))[0].reason, /too large for another/)
})

testOnBothStores(t, 'a wrong envelope costs one setting and one replay', async (t, store) => {
  const notified = await during(t, startPeer())
  const notifying = { NOTIFY_URL: notified.url, NOTIFY_ON: 'call.approval_required,call.overdue,call.ended' }
  const service = await during(t, launchService({ ...store.fresh(), ...notifying }))
  const { api } = service
  const [finished, waiting] = [serverCall(), serverCall()]
  await api.deliver(misplaced(started(finished)))
  await api.deliver(misplaced(completed(finished)))
  await api.deliver(misplaced(approvalRequired(waiting, new Date(Date.now() - 1000))), { 'x-user': 'from-a-header' })
  await api.deliver(misplaced(started(serverCall({ id: '' }))))
  const receipts = (await kept(api)).map(({ receivedAt }) => receivedAt)

  await service.restart({ ENVELOPE_PAYLOAD: '/detail', ENVELOPE_USER: 'header:x-user' })
  const reports = await Promise.all([replay(api), replay(api)])
  t.equal(reports[0].replayed + reports[1].replayed, 3, 'two replays at once share the work')
  t.match(await kept(api), [{ reason: /toolCall\.id/ }], "what is left has today's reason")
  t.has(await api.stats(), { total: 2, quarantined: 1 })

  const [{ key }] = await api.calls({ toolCallId: finished.id })
  const call = await api.call(key)
  t.strictSame([call.status, call.anomalies], ['COMPLETED', []])
  t.strictSame(
    call.events.map(({ receivedAt }) => receipts.includes(receivedAt)),
    [true, true],
    'events keep their time of receipt',
  )
  t.has(await api.calls({ toolCallId: waiting.id }), [{ userId: 'from-a-header', overdue: true }])

  const live = serverCall()
  await api.record(misplaced(approvalRequired(live, new Date(Date.now() - 1000))))
  t.strictSame(
    (await notified.received(2)).map(({ body }) => body.call.toolCallId),
    [live.id, live.id],
    'only the live event causes reactions',
  )
})

testOnBothStores(t, 'a replay moves calls to their conversations', async (t, store) => {
  const service = await during(t, launchService(store.fresh()))
  const { api } = service
  const inThread = (thread, delivery) =>
    api.deliver({ ...delivery, context: undefined }, thread && { 'x-thread': thread })
  const outcomeIn = async (thread, delivery) => (await inThread(thread, delivery)).body.outcome

  const shared = serverCall({ id: 'call_0' })
  const [split, stray] = [serverCall(), serverCall()]
  const oldKey = (await inThread('a', started(shared))).body.callKey
  await inThread('a', completed(shared, { for: 'a' }))
  t.equal(await outcomeIn('b', started(shared)), 'duplicate', 'without conversations, two calls look like one')
  t.equal(await outcomeIn('b', completed(shared, { for: 'b' })), 'conflict')
  await inThread('c', started(split))
  const strayKey = (await inThread(undefined, started(stray))).body.callKey
  t.has(await api.stats(), { total: 3, withoutConversation: 3 })

  await service.restart({ ENVELOPE_CONVERSATION: 'header:x-thread' })
  const splitKey = (await inThread('c', completed(split))).body.callKey
  t.strictSame(await replay(api), { replayed: 0, remaining: 0, moved: 2 })

  for (const conversationKey of ['a', 'b']) {
    const calls = await api.calls({ conversationKey })
    t.strictSame(
      calls.map(({ resultJson, anomalies }) => ({ resultJson, anomalies })),
      [{ resultJson: { for: conversationKey }, anomalies: [] }],
    )
  }
  t.strictSame((await api.call(splitKey)).anomalies, [], 'a moved event joins the one that came after the setting')
  t.strictSame((await api.call(strayKey)).anomalies, ['no_conversation'])
  refused(t, await api.get(`/v1/calls/${oldKey}`), 404, 'not_found')
  t.has(await api.stats(), { total: 4, withoutConversation: 1, byStatus: { COMPLETED: 3, EXECUTING: 1 } })
  t.strictSame(await replay(api), { replayed: 0, remaining: 0, moved: 0 })
})

t.test('no credential is kept with a delivery', async (t) => {
  const { api, settings } = await during(t, launchService({ WEBHOOK_SCHEME: 'token' }))
  const headers = {
    authorization: `Bearer ${CREDENTIALS.WEBHOOK_SECRET}`,
    'x-forwarded-uri': `/webhooks?key=${CREDENTIALS.WEBHOOK_SECRET}`,
    cookie: 'session=private',
    'x-api-key': 'private',
    'x-thread': 'a-harmless-value',
  }
  refused(t, await api.deliver('unreadable', headers), 400, 'invalid_event')
  t.equal((await api.deliver(started(serverCall({ conversationKey: undefined })), headers)).status, 200)

  const files = readdirSync(settings.DATA_DIR).map((name) => readFileSync(join(settings.DATA_DIR, name), 'latin1'))
  t.match(files.join(), 'a-harmless-value')
  t.notMatch(files.join(), /whsec_|private|v1,/)
})
