import t from 'tap'
import { Selection } from '../../src/calls/filters.ts'
import { readMoment } from '../../src/calls/moment.ts'
import { Migrator } from '../../src/migrations/migrator.ts'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, ended, started } from '../../src/simulator/deliveries.ts'
import { DAY, HOUR } from '../../src/support/units.ts'
import { jsonLines } from '../cli/fixtures.ts'
import { controlClock } from '../fixtures/clock.ts'
import { deployInProcess, startInProcess } from '../fixtures/in-process.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { AT_WORK, loadEmbedded, redisFor, startOn } from '../migrations/recordings.ts'
import { startForwarding } from '../results/forwarding.ts'

const keysOf = (calls) => calls.map(({ key }) => key)
const exported = async (api, filters = {}) =>
  jsonLines((await api.get(`/v1/export?${new URLSearchParams(filters)}`)).text)

async function assertSelects(t, api, all, cases) {
  for (const [filters, selects] of cases) {
    const expected = keysOf(all.filter(selects))
    t.ok(expected.length > 0 && expected.length < all.length, `${JSON.stringify(filters)} tells calls apart`)
    t.strictSame(keysOf(await api.calls({ ...filters, limit: '3' })), expected)
    t.strictSame(keysOf(await exported(api, filters)), expected)
  }
}

testOnBothStores(t, 'filters combine, alike in a list and an export', async (t, store) => {
  const clock = controlClock(t)
  const { here, there } = await deployInProcess(t, store.fleeting())
  for (let day = 0; day < 3; day++) {
    const deliveries = Array.from({ length: 40 }, (_, n) => {
      const call = serverCall({
        userId: n % 4 ? `user ${n % 4}` : 'zoë@example.com',
        argumentsJson: { order: `A-${n}` },
      })
      return n % 5 ? [started(call), completed(call)] : [ended(call, { status: 'FAILED' })]
    })
    await here.deliver(deliveries.flat())
    clock.advance(DAY)
  }
  const all = await there.calls()
  const [late, early] = [all[30].createdAt, all[90].createdAt]
  const date = all[60].createdAt.slice(0, 10)
  await assertSelects(t, there, all, [
    [{ userId: 'zoë@example.com' }, ({ userId }) => userId === 'zoë@example.com'],
    [{ anomaly: 'Missing-Pre-Terminal' }, ({ startedAt }) => !startedAt],
    [{ since: early, until: late }, ({ createdAt }) => createdAt >= early && createdAt < late],
    [{ since: date }, ({ createdAt }) => createdAt >= date],
    [{ until: '36h', status: 'FAILED' }, ({ status }, n) => n >= 40 && status === 'FAILED'],
    [
      { userId: 'user 1', since: '60h', q: ' a-17 ' },
      ({ argumentsJson }, n) => n < 80 && argumentsJson.order === 'A-17',
    ],
    [
      { userId: 'user 1', anomaly: 'missing_pre_terminal', phase: 'terminal', until: late },
      ({ userId, startedAt, createdAt }) => userId === 'user 1' && !startedAt && createdAt < late,
    ],
  ])
  t.strictSame(await there.calls({ since: late, until: early }), [])
  t.strictSame(await exported(there, { userId: 'nobody' }), [])
  t.strictSame((await exported(there))[0], await there.call(all[0].key), 'a line is the call with its events')

  for (const path of ['/v1/calls', '/v1/export'])
    for (const query of ['since=2026-02-30', 'until=yesterday', 'since=2026-09-16T12:00:00', 'anomaly=odd'])
      t.match(await there.get(`${path}?${query}`), { status: 400, text: query.split('=')[0] })
})

t.test('a time is read as people type it', async (t) => {
  const noon = Date.parse('2026-09-16T12:00:00Z')
  for (const typed of ['2026-09-16t12:00:00z', ' 2026-09-16 14:00:00+0200', '2026-09-16T14:00:00.000 02:00', '2H ago'])
    t.equal(readMoment('since', typed, noon + 2 * HOUR), noon, typed)
  t.equal(readMoment('since', '2026-09-16', 0), noon - 12 * HOUR)
})

t.test('q finds a literal part of a value, in any letter case and spelling', async (t) => {
  const { api, pending } = await startForwarding(t, {})
  const values = {
    plain: '"Straße in İzmir, ΟΔΟΣ 🙂"',
    escaped: '"STRASSE in izmir, \\u03bf\\u03b4\\u03bf\\u03c2 \\ud83d\\ude42"',
    decomposed: '"Zoe\\u0308"',
    number: '[{"key":9007199254740993}]',
    signs: '"50% of \\"a.*b\\" in C:\\\\temp"',
  }
  for (const [id, json] of Object.entries(values))
    await api.record(JSON.stringify(started(serverCall({ id, argumentsJson: { v: 'HERE' } }))).replace('"HERE"', json))
  await api.record(completed(serverCall({ id: 'ended' }), { parcel: 'tracked' }))
  await api.submit(submissionFor(await pending({ id: 'submitted' }), { parcel: 'tracked' }))
  for (const [ids, ...queries] of [
    [['escaped', 'plain'], 'straße', 'STRASSE', 'İZMİR', 'οδοσ', '🙂'],
    [['decomposed'], 'ZOË'],
    [['number'], '740993'],
    [['signs'], '%', '"a.*b"', 'c:\\temp'],
    [['ended', 'submitted'], 'tracked'],
    [[], 'key', 'u03bf', 'a.b', 'search_docs'],
  ])
    for (const q of queries) t.strictSame((await api.calls({ q })).map(({ toolCallId }) => toolCallId).sort(), ids, q)
})

testOnBothStores(t, 'a search pages past thousands of calls, and stops when its client leaves', async (t, store) => {
  const { api, app } = await during(t, startInProcess(store.fleeting()))
  const rare = () => api.record(started(clientCall({ argumentsJson: { order: 'rare' } })))
  const keys = [await rare()]
  for (let n = 0; n < 11; n++) await api.deliver(Array.from({ length: 500 }, () => completed(serverCall())))
  keys.unshift(await rare())
  t.match(await api.read('/v1/calls?q=rare'), { calls: { length: 1 }, nextCursor: String }, 'a page ends early')
  t.strictSame(keysOf(await api.calls({ q: 'rare' })), keys)
  t.strictSame(keysOf(await exported(api, { q: 'rare' })), keys)

  const pages = app.finder.pages(new Selection({ q: 'rare' }), 10, AbortSignal.abort())
  await t.rejects(Array.fromAsync(pages), { name: 'AbortError' })
  const left = await app.finder.calls(new Selection({ q: 'rare' }), 10, undefined, AbortSignal.abort())
  t.equal(left.nextCursor, (await api.calls())[10].key, 'it reads no more than it had begun to')
})

async function findsFormat1(t, recording) {
  const { sweep } = Migrator.prototype
  let isPaused = true
  t.capture(Migrator.prototype, 'sweep', async function () {
    return !isPaused && sweep.call(this)
  })
  const service = await startOn(t, recording)
  const { api, app } = service
  await api.record(started(serverCall({ userId: 'user_1' })))
  const all = await api.calls()
  const cases = [
    [{ userId: 'user_1' }, ({ userId }) => userId === 'user_1'],
    ...['conflicting_events', 'no_conversation'].map((anomaly) => [
      { anomaly },
      (call) => call.anomalies.includes(anomaly),
    ]),
    [{ userId: 'user_1', toolName: 'refund', q: 'a-1' }, ({ toolName }) => toolName === 'refund'],
    [{ until: all[5].createdAt }, ({ createdAt }) => createdAt < all[5].createdAt],
  ]
  await assertSelects(t, api, all, cases)
  t.notOk(await app.migrator.isDone())
  isPaused = false
  await service.sweep()
  t.ok(await app.migrator.isDone())
  await assertSelects(t, api, all, cases)
}

const IN_FORMAT_1 = 'calls of format 1 are found before and after their migration'
t.test(`${IN_FORMAT_1} (embedded)`, (t) => findsFormat1(t, loadEmbedded(AT_WORK)))
testWithRedis(t, `${IN_FORMAT_1} (Redis)`, async (t) =>
  findsFormat1(t, await (await redisFor(t, 'redis')).load(AT_WORK)),
)
