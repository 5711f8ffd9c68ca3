import t from 'tap'
import { addIgnored, emptyLedger, prune, sumLedgers } from '../../src/problems/ledger.ts'
import { LEDGER } from '../../src/problems/problems.ts'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { eachRecord } from '../../src/store/bulk.ts'
import { DAY, HOUR, MINUTE, SECOND } from '../../src/support/units.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { controlClock } from '../fixtures/clock.ts'
import { deployInProcess, startInProcess } from '../fixtures/in-process.ts'
import { startRedis } from '../fixtures/redis.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'

const NONE = { problems: [], ignored: {} }
const reportOf = (api) => api.read('/v1/problems')
const forge = (api, headers) => api.deliver(started(serverCall()), { 'webhook-signature': 'v1,AAAA', ...headers })

async function savedLedgers({ app }) {
  const records = await Array.fromAsync(eachRecord(app.database))
  return records.flat().filter(([id]) => id.startsWith(LEDGER.letter))
}

testOnBothStores(t, 'problems', async (t, store) => {
  const clock = controlClock(t)
  const { here, there, replicas, restart } = await deployInProcess(t, store.fresh())
  const sweep = () => Promise.all(replicas.map((replica) => replica.sweep()))

  await t.test('are none at first, and nothing is stored', async (t) => {
    await sweep()
    t.strictSame(await reportOf(here), NONE)
    t.strictSame(await savedLedgers(replicas[0]), [])
  })

  await t.test('add up over replicas, with the latest cause and no secret', async (t) => {
    await forge(here)
    clock.advance(SECOND)
    await forge(there, { 'x-acme-signature': 'a-private-value', authorization: CREDENTIALS.WEBHOOK_SECRET })
    for (const api of [here, there]) await api.deliver({ eventType: 'llm.message_published' })
    await here.deliver({ eventType: '__proto__' })
    await sweep()
    for (const api of [here, there]) {
      const { body, text } = await api.get('/v1/problems')
      t.match(body.problems, [{ code: 'deliveries_refused', count: 2, message: /no signature matches.*x-acme-sig/ }])
      t.strictSame(Object.entries(body.ignored), [
        ['llm.message_published', 2],
        ['__proto__', 1],
      ])
      t.notMatch(text, /a-private-value|whsec_/)
    }
  })

  await t.test('are not written again while nothing happens', async (t) => {
    const before = await savedLedgers(replicas[0])
    clock.advance(MINUTE)
    await sweep()
    t.strictSame(await savedLedgers(replicas[0]), before)
  })

  await t.test('outlast a restart, and go after an hour', async (t) => {
    clock.advance(30 * MINUTE)
    await forge(here)
    await restart()
    t.match((await reportOf(there)).problems, [{ count: 3 }])
    clock.advance(30 * MINUTE)
    t.match(await reportOf(there), { problems: [{ count: 1 }] })
    t.strictSame((await reportOf(there)).ignored, {})
    clock.advance(31 * MINUTE)
    await sweep()
    t.strictSame(await reportOf(there), NONE)
    t.strictSame(await savedLedgers(replicas[0]), [])
  })

  await t.test('do not stay for a clock that was ahead', async (t) => {
    clock.set(Date.now() + 365 * DAY)
    await forge(here)
    await sweep()
    clock.set(Date.now() - 365 * DAY)
    await sweep()
    t.strictSame(await reportOf(here), NONE)
    t.strictSame(await savedLedgers(replicas[0]), [])
  })
})

t.test('ignored events have 100 names, and none is left uncounted', async (t) => {
  const ledgers = [emptyLedger(), emptyLedger()]
  for (const [n, ledger] of ledgers.entries()) {
    addIgnored(ledger, 'x'.repeat(129), 0)
    for (let name = 0; name < 150; name++) addIgnored(ledger, `${n} ${name}`, 0)
    t.equal(ledger.ignored.size, 101)
  }
  addIgnored(ledgers[1], '1 99', 0)
  const { ignored } = sumLedgers(ledgers, 0)
  t.equal(Object.keys(ignored).length, 101)
  t.has(ignored, { '1 99': 2, '(other)': 303 - 101 }, 'the most frequent are named')

  prune(ledgers[0], HOUR)
  addIgnored(ledgers[0], 'later', HOUR)
  t.strictSame(sumLedgers(ledgers, HOUR).ignored, { later: 1 }, 'old names make room')
})

testWithRedis(t, 'a store that cannot be written', async (t) => {
  const clock = controlClock(t)
  const redis = await during(t, startRedis())
  const { here, there, replicas } = await deployInProcess(t, redis.settings)
  await forge(there)
  await replicas[1].sweep()

  await t.test('is listed, though no delivery comes, and only while that lasts', async (t) => {
    await redis.command('CONFIG', 'SET', 'maxmemory', 1)
    clock.advance(10 * SECOND)
    t.match((await reportOf(here)).problems, [{ code: 'store_unwritable', message: /OOM/ }, { count: 1 }])
    for (let n = 0; n < 3; n++) await here.deliver(started(serverCall()))
    t.match((await reportOf(here)).problems[0], { code: 'store_unwritable', count: 3 })
    await redis.command('CONFIG', 'SET', 'maxmemory', 0)
    clock.advance(10 * SECOND)
    t.match((await reportOf(here)).problems, { length: 1, 0: { code: 'deliveries_refused' } })
  })

  await t.test('leaves a replica with what it knows, which it adds afterwards', async (t) => {
    await redis.kill()
    await forge(here)
    clock.advance(10 * SECOND)
    t.match((await reportOf(here)).problems, [{ code: 'store_unwritable' }, { code: 'deliveries_refused', count: 2 }])
    await redis.restart()
    await redis.until('the other replica has both', async () => (await reportOf(there)).problems[0].count === 2)
  })
})

t.test('a full quarantine is listed, though other events are stored', async (t) => {
  const { api } = await during(t, startInProcess({ QUARANTINE_MAX_BYTES: '1kB' }))
  t.equal((await api.deliver({ toolCall: 'x'.repeat(2000) })).status, 503)
  t.match((await reportOf(api)).problems, [{ code: 'store_unwritable', message: /QUARANTINE_MAX_BYTES/ }])
})
