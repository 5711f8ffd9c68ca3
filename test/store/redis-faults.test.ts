import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { FORMAT_VERSION } from '../../src/store/contract.ts'
import { startFaultProxy } from '../fixtures/fault-proxy.ts'
import { freePort } from '../fixtures/free-port.ts'
import { startRedis } from '../fixtures/redis.ts'
import { launchService, spawnService } from '../fixtures/service.ts'
import { during, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { assertRecovers, assertRefuses, logged, missingFrom, newEvent, recordMany, untilLogged } from './outage.ts'

testWithRedis(t, 'one Redis, where CONFIG is forbidden', async (t) => {
  const config = { appendonly: 'yes', appendfsync: 'always', 'rename-command': 'CONFIG OWNERS-CONFIG' }
  const redis = await during(t, startRedis(config))
  const proxy = await during(t, startFaultProxy(redis.port))
  const settings = { REDIS_URL: `redis://127.0.0.1:${proxy.port}` }
  const service = await during(t, launchService(settings))
  const configure = (name, value) => redis.command('OWNERS-CONFIG', 'SET', name, value)
  t.strictSame(logged(service, /"level":[45]0/), [], 'starts without a complaint')

  const keys = []
  const survives = (name, outage) =>
    t.test(name, async (t) => {
      const event = newEvent()
      keys.push(await service.api.record(event), ...(await recordMany(service, 10)))
      await outage(t, [newEvent(), event, event, event])
      await assertRecovers(t, service, keys)
    })

  await survives('is killed and restarted', async (t, deliveries) => {
    await redis.kill()
    await assertRefuses(t, service, /unavailable/, deliveries)
    await redis.restart()
  })

  await survives('freezes', async (t, deliveries) => {
    redis.pause()
    await assertRefuses(t, service, /timed out/, deliveries)
    t.equal((await service.api.get('/v1/calls')).status, 503)
    redis.resume()
  })

  await survives('is slow to read, and then takes no write', async (t) => {
    const reusingAnId = (n) => started(serverCall({ conversationKey: 'c', id: 'call_0', argumentsJson: { n } }))
    for (const n of [1, 2]) await service.api.record(reusingAnId(n))
    await redis.command('CLIENT', 'PAUSE', 30_000, 'WRITE')
    redis.pause()
    setTimeout(() => redis.resume(), 1500)
    await assertRefuses(t, service, /unavailable/, [reusingAnId(3)])
    await redis.command('CLIENT', 'UNPAUSE')
  })

  await survives('leaves its connections half open', async (t) => {
    proxy.halfOpen()
    t.match(await service.api.deliver(newEvent()), { status: 503, text: /timed out/ })
  })

  await survives('forgets its scripts', async (t) => {
    await redis.command('SCRIPT', 'FLUSH')
    t.equal((await service.api.deliver(newEvent())).status, 200)
    t.equal((await service.api.get('/v1/calls')).status, 200)
  })

  await survives('becomes a replica, and is not flooded with connections', async (t, deliveries) => {
    const absentPrimary = await freePort()
    await redis.command('REPLICAOF', '127.0.0.1', absentPrimary)
    await assertRefuses(t, service, /READONLY/, deliveries)
    const connections = async () => Number((await redis.info()).total_connections_received)
    const before = await connections()
    for (const end = Date.now() + 1000; Date.now() < end; ) await service.api.deliver(newEvent())
    const made = (await connections()) - before
    t.ok(made < 20, `${made} connections in a second`)
    await redis.command('REPLICAOF', 'NO', 'ONE')
  })

  await survives('is given an evicting policy', async (t, deliveries) => {
    await configure('maxmemory-policy', 'allkeys-lru')
    await untilLogged(service, /refusing writes: maxmemory-policy is allkeys-lru/)
    await assertRefuses(t, service, /set it to noeviction/, deliveries)
    await configure('maxmemory-policy', 'volatile-lru')
  })

  await t.test('has no key that a volatile policy could evict', async (t) => {
    t.match((await redis.info()).db0, /expires=0,/)
  })

  await t.test('is down at the start', async (t) => {
    proxy.cut()
    const late = await during(t, spawnService(settings))
    await untilLogged(late, /Redis is unavailable/)
    await assertRefuses(t, late, /not open yet/)
    proxy.restore()
    await assertRecovers(t, late, keys)
  })

  await t.test('holds a newer format', async (t) => {
    await service.untilReady()
    const layout = `format ${FORMAT_VERSION + 1}, partitions 1`
    await redis.command('HSET', 'toolhook:{ma}:meta', 'layout', layout)
    await assertRefuses(t, service, new RegExp(layout))
    const other = await during(t, spawnService(settings))
    t.equal((await other.exited).code, 1)
    t.match(other.stderr, new RegExp(`REDIS_PREFIX hold ${layout}.*upgrade`))
  })
})

testWithRedis(t, 'a small Redis without persistence', async (t) => {
  const redis = await during(t, startRedis({ maxmemory: '6mb' }))
  const service = await during(t, launchService(redis.settings))
  const { api } = service

  await t.test('is warned of', (t) => t.resolves(untilLogged(service, /no append-only persistence/)))

  await t.test('can come back empty', async (t) => {
    const event = newEvent()
    await api.record(event)
    await redis.restart()
    await service.untilReady()
    t.equal((await api.deliver(event)).body.outcome, 'recorded', 'what a replica remembers counts for nothing')
  })

  await t.test('can be read when it is full, and retention empties it', async (t) => {
    await api.deliver('not an event')
    const keys = await Promise.all(Array.from({ length: 30 }, () => api.record(newEvent(50_000))))
    await redis.command('CONFIG', 'SET', 'maxmemory', '2500kb')
    await assertRefuses(t, service, /OOM/)
    t.strictSame(await missingFrom(service, keys), [])
    t.equal((await api.stats()).quarantined, 1)
    const [{ id }] = (await api.read('/v1/quarantine')).deliveries
    t.equal((await api.request('DELETE', `/v1/quarantine/${id}`)).status, 204)
    await service.restart({ RETENTION: '1s' })
    await until('the calls have gone', async () => (await api.stats()).total === 0)
    await assertRecovers(t, service, [])
  })
})
