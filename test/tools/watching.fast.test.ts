import t from 'tap'
import { SEND_MESSAGE_PATH } from '../../src/platform/wire.ts'
import { clientCall, serverCall, wireCall } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { MINUTE, SECOND } from '../../src/support/units.ts'
import { WATCH, watchIdOf } from '../../src/tools/watching/watch.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import { startRedis } from '../fixtures/redis.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { stage } from '../gateway/stage.ts'

const listing = (...toolCalls) => ({ status: 200, body: { toolCalls } })

testOnBothStores(t, 'a turn needs no webhook, and late events join its calls', async (t, store) => {
  const { platform, api, handler, message, after, settled, ran, listings } = await stage(t, store.fleeting())
  const call = clientCall({ userId: 'user_7' })
  const { conversationKey } = call
  const [refund, photo] = ['refund', 'take_photo'].map((name) =>
    clientCall({ conversationKey, name, userId: 'user_7' }),
  )
  const runId = await message(call)
  for (const each of [call, refund, photo]) void platform.awaitResult(each)
  await after(SECOND, call)
  t.match(handler.requests, [{ body: { call: { status: 'PENDING', runId, userId: 'user_7' } } }])
  const [held, { key }] = await api.calls()
  t.match(held, { toolName: 'refund', execution: { state: 'held' } })

  await api.post(`/v1/calls/${held.key}/decision`, { approve: true })
  await settled(call)
  for (const event of [started, completed]) t.equal(await api.record(event({ ...call, runId: 'the_real_run' })), key)
  t.equal(
    await api.record(completed({ ...refund, argumentsJson: undefined })),
    held.key,
    'even an end without arguments',
  )
  await after(SECOND, call)
  t.match(await api.call(key), { runId: 'the_real_run', status: 'COMPLETED', execution: { state: 'succeeded' } })
  t.strictSame([ran().length, platform.applied.length, (await api.calls()).length], [2, 2, 2])
  t.strictSame([...new Set(listings(call).map(({ headers }) => headers['x-on-behalf-of']))], ['user_7'])
})

t.test('a watch slows down, outlasts a held run, and ends', async (t) => {
  const { platform, api, message, after, settled, jobOf, listings } = await stage(t)
  const call = clientCall({ name: 'refund' })
  const pause = async () => Math.ceil(((await jobOf(call)).dueAt - (await jobOf(call)).setAt) / SECOND)
  void platform.awaitResult(call)
  await message(call)
  t.equal(await pause(), 1)
  await after(31 * SECOND, call)
  t.match(await pause(), /[45]/)
  await after(2 * MINUTE, call)
  t.ok(await jobOf(call), 'it goes on past WATCH_FOR')

  await api.post(`/v1/calls/${(await api.calls())[0].key}/decision`, { approve: false })
  await settled(call)
  t.equal(await pause(), 1, 'a delivered result makes it brisk again')
  await after(2 * MINUTE - 4 * SECOND, call)
  const asked = listings(call).length
  await after(5 * SECOND, call)
  t.strictSame([await jobOf(call), listings(call).length], [undefined, asked])
})

t.test('only a message that may have been taken, or a deferred result, begins a watch', async (t) => {
  const { platform, api, handler, asClient, jobOf, settled } = await stage(t)
  for (const [fault, isWatched] of [
    ['reject', false],
    ['throttle', false],
    ['fail', true],
    ['reset-after-applying', true],
  ]) {
    const call = clientCall()
    platform.misbehave(fault, { on: 'send-message', times: 1 })
    await asClient(SEND_MESSAGE_PATH, call)
    t.equal(Boolean(await jobOf(call)), isWatched, fault)
  }

  const [plain, deferred] = [clientCall(), clientCall({ name: 'export' })]
  handler.respond = ({ body }) => ({ status: body.call.toolName === 'export' ? 202 : 200, body: { done: true } })
  for (const call of [plain, deferred]) {
    void platform.awaitResult(call)
    await api.record(started(call))
    await settled(call)
    t.equal(await jobOf(call), undefined)
  }
  await api.post(handler.requests[1].body.callback.path, { done: true })
  t.ok(await jobOf(deferred))
})

t.test('the same call again runs only once the listing has dropped the first', async (t) => {
  const { platform, api, message, after, ran } = await stage(t)
  const call = clientCall()
  void platform.awaitResult(call)
  platform.lagListing(10 * MINUTE)
  await message(call)
  platform.misbehave('fail', { on: 'list', times: 1 })
  await after(SECOND, call)
  await after(40 * SECOND, call)
  t.equal(ran().length, 1, 'neither a failed listing nor time shows that it was dropped')
  platform.lagListing(0)
  await after(5 * SECOND, call)
  void platform.awaitResult(call)
  await after(5 * SECOND, call)
  t.equal(ran().length, 2)

  for (const wait of [3 * MINUTE, 5 * SECOND]) await after(wait, call)
  void platform.awaitResult(call)
  await message(call)
  t.equal(ran().length, 3, 'what an earlier watch saw still counts')

  const cancelled = clientCall()
  await api.record(ended(cancelled, { status: 'CANCELLED' }))
  await message(cancelled)
  void platform.awaitResult(cancelled)
  await after(SECOND, cancelled)
  t.equal(ran().length, 3, 'a listing that lags behind a short call does not revive it')
})

testOnBothStores(t, "a call that awaits the platform's approval", async (t, store) => {
  const { platform, api, message, after, settled, ran, jobOf, listings } = await stage(t, {
    ...store.fleeting(),
    REDACT: 'card',
  })
  const asking = async (call, seconds) => {
    void platform.holdForApproval(call, inSeconds(seconds))
    const key = await api.record(approvalRequired(call, inSeconds(seconds)))
    await settled(call)
    return key
  }

  await t.test('runs as the same call, with what the approver made of its arguments', async (t) => {
    const call = clientCall({ argumentsJson: { card: '4111', amount: 9000 } })
    const key = await asking(call, 3600)
    await after(20 * MINUTE, call)
    t.strictSame(ran(), [])
    platform.approve(call, { card: '4111', amount: 90 })
    await after(5 * SECOND, call)
    t.strictSame(ran(), [{ card: '4111', amount: 90 }])
    t.equal(await api.record(completed(call)), key)
    t.match(await api.call(key), {
      argumentsJson: { card: '[redacted]', amount: 90 },
      execution: { state: 'succeeded' },
    })
  })

  await t.test('is still held if its tool needs approval here', async (t) => {
    const call = clientCall({ name: 'refund' })
    const key = await asking(call, 60)
    platform.approve(call)
    await after(5 * SECOND, call)
    t.match(await api.call(key), { execution: { state: 'held' } })
  })

  await t.test('is not approved by a listing that still shows an earlier call with its id', async (t) => {
    const first = clientCall({ argumentsJson: { amount: 5 } })
    void platform.awaitResult(first)
    platform.lagListing(10 * MINUTE)
    await message(first)
    const key = await asking({ ...first, argumentsJson: { amount: 9000 } }, 60)
    await after(5 * SECOND, first)
    t.match(await api.call(key), { execution: null })
    platform.lagListing(0)
  })

  await t.test('is asked about once past its deadline, and no more', async (t) => {
    const call = clientCall()
    await asking(call, 60)
    const asked = listings(call).length
    for (const wait of [MINUTE, MINUTE]) await after(wait, call)
    t.strictSame([listings(call).length, await jobOf(call)], [asked + 1, undefined])
  })

  await t.test('keeps a watch going even if only the listing tells of it', async (t) => {
    const call = clientCall({ argumentsJson: { silent: true } })
    void platform.holdForApproval(call, inSeconds(600))
    await message(call)
    await after(5 * MINUTE, call)
    platform.approve(call)
    await after(5 * SECOND, call)
    t.strictSame(ran().at(-1), { silent: true })
  })

  await t.test('begins no watch if it is not for toolhook to run', async (t) => {
    for (const call of [serverCall(), clientCall({ name: 'take_photo' })]) {
      await api.record(approvalRequired(call, inSeconds(60)))
      t.equal(await jobOf(call), undefined)
    }
  })
})

t.test('a listed call without a status runs unless it may await approval', async (t) => {
  const { platform, api, message, handler } = await stage(t)
  const [earlier, call] = [clientCall({ name: 'asked_before' }), clientCall()]
  for (const delivery of [completed(earlier), approvalRequired(earlier, inSeconds(60))]) await api.record(delivery)
  const calls = [
    { name: 'asked_before' },
    { name: 'has_deadline', requires_approval_at: 'soon' },
    { name: 'cancelled', status: 'CANCELLED' },
    { name: 'unknown', status: 2 },
    { name: 'no_id', id: '' },
    { name: 'plain' },
  ]
  platform.misbehave(listing(...calls.map((each) => ({ id: each.name, ...each }))), { on: 'list' })
  await message(call)
  t.strictSame(
    handler.requests.map(({ body }) => body.call.toolName),
    ['plain'],
  )
})

testOnBothStores(t, 'after a start, each recent conversation is listed until that succeeds', async (t, store) => {
  const it = await stage(t, { ...store.fresh(), TOOLS_FILE: '', REDACT: 'card' })
  const { platform, service, api, clock, listings, jobOf } = it
  const [old, recent] = [serverCall(), serverCall({ userId: 'user_2' })]
  await api.record(completed(old))
  clock.advance(11 * MINUTE)
  await api.record(completed(recent))
  const unplanned = clientCall({ argumentsJson: { card: '4111' } })
  await api.record(started(unplanned))
  const missed = clientCall({ conversationKey: recent.conversationKey })
  for (const call of [missed, unplanned]) void platform.awaitResult(call)
  platform.misbehave('fail', { times: 1, conversationKey: recent.conversationKey })
  await service.restart({ TOOL_HANDLERS: `*=${it.handler.url}` })

  await until('both are asked about', () => listings(recent).length > 0 && it.ran().length > 0)
  await it.settled(unplanned)
  await it.after(5 * SECOND, recent)
  t.strictSame(it.ran(), [{ card: '4111' }, missed.argumentsJson])
  t.match(listings(recent), [{ status: 500 }, { status: 200, headers: { 'x-on-behalf-of': 'user_2' } }])
  t.strictSame(listings(old), [])

  void platform.awaitResult(clientCall({ conversationKey: recent.conversationKey }))
  await it.after(3 * MINUTE, recent)
  t.equal(it.ran().length, 3, 'the result begins a watch, which gets a last turn if its time passes without one')
  for (const wait of [3 * MINUTE, 5 * SECOND]) await it.after(wait, recent)
  t.equal(await jobOf(recent), undefined)
})

t.test('WATCH_RATE bounds the listings, and a recovery yields to other watches', async (t) => {
  const { platform, service, api, asClient } = await stage(t, { DATA_DIR: scratchDir(), WATCH_RATE: '2' })
  for (let n = 0; n < 20; n++) await api.record(completed(serverCall()))
  await service.restart()
  const asked = () => platform.requests.filter(({ endpoint }) => endpoint === 'list')
  await until('the recovery is under way', () => asked().length > 0)
  const call = clientCall()
  await asClient(SEND_MESSAGE_PATH, call)
  const before = asked().length
  await until('there are three turns', () => asked().length >= before + 5)
  const place = asked().findIndex(({ body }) => body.conversationKey === call.conversationKey)
  t.ok(place >= 0 && place < before + 4, `the message's watch was asked as number ${place}`)
  t.ok(asked()[4].receivedAt - asked()[0].receivedAt >= SECOND)
})

testWithRedis(t, 'across replicas', async (t) => {
  const redis = await during(t, startRedis({ appendonly: 'yes' }))
  const { platform, api, settings, clock, asClient, listings, jobOf, handler } = await stage(t, redis.settings)
  const other = await during(t, startInProcess(settings))

  await t.test('a 429 holds back every watch of both', async (t) => {
    const [refused, next] = [clientCall(), clientCall()]
    platform.misbehave({ status: 429, headers: { 'retry-after': '60' } }, { on: 'list', times: 1 })
    await asClient(SEND_MESSAGE_PATH, refused)
    await until('it is refused', async () => listings(refused).length > 0 && (await jobOf(refused)).lease === null)
    await asClient(SEND_MESSAGE_PATH, next, other)
    await until('its turn is overdue', async () => Date.now() > (await jobOf(next)).dueAt + 600)
    t.strictSame(listings(next), [])
    clock.advance(MINUTE)
    await until('watching goes on', () => listings(next).length > 0)
  })

  await t.test('a message passes while the store is down, and calls are found once it is back', async (t) => {
    const [earlier, call] = [serverCall(), clientCall()]
    await api.record(completed(earlier))
    await redis.stop()
    t.match(await asClient(SEND_MESSAGE_PATH, call), { status: 200 })
    const missed = clientCall({ conversationKey: earlier.conversationKey })
    for (const each of [call, missed]) void platform.awaitResult(each)
    t.match(await api.deliver(started(missed)), { status: 503 })
    await redis.restart()
    await until('both have their results', () => platform.applied.length === 2)
    t.equal(handler.requests.length, 2)
  })
})

t.test('a watch that is erased in mid-listing stores nothing', async (t) => {
  const call = clientCall()
  const answer = Promise.withResolvers()
  const slow = await during(
    t,
    startPeer(({ path }) => (path === SEND_MESSAGE_PATH ? { status: 200, body: {} } : answer.promise)),
  )
  const { service, api, asClient, jobOf } = await stage(t, { UPSTREAM_URL: slow.url })
  const { database, worker } = service.app
  const id = watchIdOf(call.conversationKey)
  await asClient(SEND_MESSAGE_PATH, call)
  await slow.received(2)
  t.match(await api.post('/v1/erasures', { conversationKey: call.conversationKey }), { status: 200 })
  answer.resolve(listing(wireCall(call, 'EXECUTING')))
  await worker.leases.drain()
  t.strictSame([await database.get(WATCH, id), await jobOf(call), await api.calls()], [undefined, undefined, []])
})

t.test('a watch whose time runs out while listings fail goes on until one succeeds', async (t) => {
  const { platform, message, after, jobOf, ran } = await stage(t, { WATCH_FOR: '20s' })
  const call = clientCall()
  platform.misbehave('fail', { on: 'list' })
  await message(call)
  void platform.awaitResult(call)
  for (let turns = 0; turns < 6; turns++) await after(5 * SECOND, call)
  platform.recover()
  await after(5 * SECOND, call)
  t.equal(ran().length, 1)
  for (let turns = 0; turns < 6; turns++) await after(5 * SECOND, call)
  t.equal(await jobOf(call), undefined)
})

t.test('WATCH_FOR=0s turns all watching off', async (t) => {
  const { api, message, jobOf, listings } = await stage(t, { WATCH_FOR: '0s' })
  const call = clientCall()
  await message(call)
  await api.record(approvalRequired(call, inSeconds(60)))
  t.strictSame([await jobOf(call), listings(call)], [undefined, []])
})

t.test('a listing does not revive an erased call', async (t) => {
  const { platform, api, handler, message, after, list } = await stage(t)
  handler.respond = () => ({ status: 202 })
  const call = clientCall()
  void platform.awaitResult(call)
  await message(call)
  t.match((await api.post('/v1/erasures', { userId: call.userId })).body, { calls: 1 })
  await message(call)
  await after(MINUTE, call)
  t.strictSame([handler.requests.length, await api.calls(), (await list(call)).body.toolCalls], [1, [], []])
})
