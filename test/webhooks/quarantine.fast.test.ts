import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'
import { kept, NOTHING_REPLAYED, replay } from './fixtures.ts'

testOnBothStores(t, 'quarantine', async (t, store) => {
  const { api } = await during(t, startInProcess({ ...store.fleeting(), QUARANTINE_MAX_BYTES: '20kB' }))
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
    t.strictSame(Object.keys(deliveries[0]).sort(), [
      'batch',
      'body',
      'callKey',
      'headers',
      'id',
      'reason',
      'receivedAt',
    ])
    t.strictSame(await replay(api), { ...NOTHING_REPLAYED, remaining: 2 })

    const discard = (id) => api.request('DELETE', `/v1/quarantine/${id}`)
    t.has(await discard(deliveries[0].id), { status: 204, text: '' })
    t.strictSame(await kept(api), [deliveries[1]])
    for (const id of [deliveries[0].id, 'nonsense', 's0quarantine', await api.record(started(serverCall()))])
      refused(t, await discard(id), 404, 'not_found')
  })

  t.test('shows headers, and keeps apart only what they tell apart', async (t) => {
    const ofAttempt = [
      'traceparent',
      'x-request-id',
      'x-forwarded-for',
      'x-amzn-trace-id',
      'cf-ray',
      'x-real-ip',
    ].concat('x-outpost-timestamp', 'x-hookdeck-attempt-count', 'x-hookdeck-eventid', 'ce-id', 'svix-id')
    for (const [n, thread] of ['a', 'b', 'a'].entries()) {
      const changing = Object.fromEntries(ofAttempt.map((name) => [name, String(n)]))
      await api.deliver('same', { ...changing, 'X-Thread': thread, cookie: 'private' })
    }
    const headers = (await kept(api)).map(({ headers }) => headers)
    t.strictSame(headers.map((shown) => shown['x-thread'] + shown.traceparent).sort(), ['a0', 'b1'])
    t.notMatch(JSON.stringify(headers), /private|signature/)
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
  const { api } = await during(t, startInProcess())
  const call = serverCall()
  const deliver = (copy) => api.record(completed(call, { copy, text: 'x'.repeat(2 ** 21) }))
  const [key] = [await deliver(0), await deliver(1), await deliver(2)]
  const { events, anomalies } = await api.call(key)
  t.same([events.length, anomalies.includes('conflicting_events')], [2, true])
  t.match((await kept(api))[0].reason, /too large for another/)
})

t.test('no credential is kept with a delivery', async (t) => {
  const { api, settings } = await during(t, startInProcess({ WEBHOOK_SCHEME: 'token', DATA_DIR: scratchDir() }))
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
