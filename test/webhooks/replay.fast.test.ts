import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { eachRecord } from '../../src/store/bulk.ts'
import { HOUR } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'
import { kept, misplaced, NOTHING_REPLAYED, replay, withoutContext } from './fixtures.ts'

testOnBothStores(t, 'a wrong envelope costs one setting and one replay', async (t, store) => {
  const notified = await during(t, startPeer())
  const notifying = { NOTIFY_URL: notified.url, NOTIFY_ON: 'call.approval_required,call.overdue,call.ended' }
  const service = await during(t, startInProcess({ ...store.fresh(), ...notifying }))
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
  const service = await during(t, startInProcess(store.fresh()))
  const { api } = service
  const inThread = (thread, delivery) => api.deliver(withoutContext(delivery), thread && { 'x-thread': thread })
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
  t.strictSame(await replay(api), { ...NOTHING_REPLAYED, moved: 2 })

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
  t.strictSame(await replay(api), NOTHING_REPLAYED)
})

testOnBothStores(t, 'a replay keeps what would now be ignored', async (t, store) => {
  const { api, restart } = await during(t, startInProcess(store.fresh()))
  await api.deliver({ kind: 'billing.paid' })
  await api.deliver({ ...misplaced(started(serverCall())), kind: 'llm.step' })
  await restart({ ENVELOPE_EVENT_NAME: '/kind', IGNORE_EVENTS: 'llm.step' })
  t.strictSame(await replay(api), { ...NOTHING_REPLAYED, remaining: 2, ignored: 2 })
  for (const { reason } of await kept(api)) t.match(reason, /is now ignored/)
})

testOnBothStores(t, 'a later setting splits a replayed call, but none that has more than that', async (t, store) => {
  const platform = await during(t, Platform.start())
  const settings = { ...store.fresh(), ...platform.settings }
  const { api, restart } = await during(t, startInProcess(settings))
  const [alone, answered, joined] = [clientCall(), clientCall(), clientCall()].map((call) => ({
    ...call,
    runId: undefined,
  }))
  for (const call of [alone, answered, joined])
    for (const run of ['r1', 'r2']) await api.deliver(misplaced(started(call)), { 'x-run': run })
  await restart({ ENVELOPE_PAYLOAD: '/detail' })
  t.has(await replay(api), { replayed: 6 })
  await api.submit(submissionFor(answered, { ok: true }))
  await api.record(misplaced(completed(joined)))
  const before = (await api.calls()).map(({ key }) => key)
  t.equal(before.length, 3)

  await restart({ ENVELOPE_RUN: 'header:x-run' })
  t.strictSame(await replay(api), { ...NOTHING_REPLAYED, corrected: 3 })
  for (const [call, keysKept] of [
    [alone, 0],
    [answered, 1],
    [joined, 1],
  ]) {
    const calls = await api.calls({ conversationKey: call.conversationKey })
    t.strictSame(calls.map(({ runId }) => runId).sort(), ['r1', 'r2'])
    t.equal(calls.filter(({ key }) => before.includes(key)).length, keysKept)
  }
})

testOnBothStores(t, 'the first of two endings stands, though it could be read only later', async (t, store) => {
  const { api, restart } = await during(t, startInProcess(store.fresh()))
  const call = serverCall()
  await api.deliver({ records: [misplaced(completed(call))] })
  controlClock(t).advance(1)
  await api.deliver(misplaced(ended(call, { status: 'FAILED' })))
  for (const [settings, status] of [
    [{ ENVELOPE_PAYLOAD: '/detail' }, 'FAILED'],
    [{ ENVELOPE_BATCH: '/records' }, 'COMPLETED'],
  ]) {
    await restart(settings)
    t.has(await replay(api), { replayed: 1 })
    t.strictSame(
      (await api.calls()).map((each) => each.status),
      [status],
    )
  }
})

testOnBothStores(t, 'a replay fills in only what a call lacks', async (t, store) => {
  const { api, restart } = await during(t, startInProcess(store.fresh()))
  const meta = { run: 'found', user: 'found', at: '2026-09-16T12:00:00.000Z' }
  const whole = await api.call(await api.record({ ...started(serverCall(), new Date(0)), meta }))
  const key = await api.record({ conversationKey: 'c', payload: started(serverCall()).payload, meta })
  await restart({ ENVELOPE_RUN: '/meta/run', ENVELOPE_USER: '/meta/user', ENVELOPE_TIME: '/meta/at' })
  t.strictSame(await replay(api), { ...NOTHING_REPLAYED, corrected: 1 })
  t.hasStrict(await api.calls({ runId: 'found' }), [{ key, userId: 'found', startedAt: meta.at }])
  t.strictSame(await api.call(whole.key), whole)
})

testOnBothStores(t, 'RETENTION counts from the replay, and removes all that it kept', async (t, store) => {
  const clock = controlClock(t)
  const service = await during(t, startInProcess({ ...store.fresh(), RETENTION: '1h' }))
  const { api, restart, sweep } = service
  const stored = async () =>
    (await Array.fromAsync(eachRecord(service.app.database)))
      .flat()
      .map(([id]) => id[0])
      .filter((letter) => 'clqs'.includes(letter))
      .sort()
  const event = misplaced(started(serverCall()))
  for (const copy of ['a', 'b']) await api.deliver(event, { 'x-copy': copy })
  clock.advance(2 * HOUR)
  await restart({ ENVELOPE_PAYLOAD: '/detail' })
  await replay(api)
  await sweep()
  t.strictSame(await stored(), ['c', 'l'], 'the call, and its duplicate')
  clock.advance(2 * HOUR)
  await sweep()
  t.strictSame(await stored(), [])
})
