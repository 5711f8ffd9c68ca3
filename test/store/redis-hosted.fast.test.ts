// How hosted services differ from a plain Redis, each imitated by a relay in front of a real one.
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import t from 'tap'
import { startInProcess } from '../fixtures/in-process.ts'
import { startRedis } from '../fixtures/redis.ts'
import { during, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { logged, newEvent } from './outage.ts'

const same = (text) => text

/** One address. Each new connection goes to the node that `target` gives, and open ones stay where they are. */
async function startRelay(t, target, { commands = same, replies = same } = {}) {
  const relay = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: target().port, host: '127.0.0.1', noDelay: true })
    for (const [from, to, rewrite] of [
      [near, far, commands],
      [far, near, replies],
    ]) {
      from.setEncoding('latin1').on('data', (text) => to.write(rewrite(text), 'latin1'))
      from.on('error', () => {}).on('close', () => to.destroy())
    }
  })
  await once(relay.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => void relay.close())
  return `redis://127.0.0.1:${relay.address().port}`
}

testWithRedis(t, 'after a failover behind one address, reads follow, also where nothing is written', async (t) => {
  const old = await during(t, startRedis())
  const [next, third] = await Promise.all(
    [0, 1].map(() => during(t, startRedis({ replicaof: `127.0.0.1 ${old.port}` }))),
  )
  await until('both follow', async () => (await next.follows(old)) && third.follows(old))
  let primary = old
  const settings = { REDIS_URL: await startRelay(t, () => primary), REDIS_MIN_REPLICAS: '1' }
  const [writer, reader] = [await during(t, startInProcess(settings)), await during(t, startInProcess(settings))]
  await next.command('REPLICAOF', 'NO', 'ONE')
  await third.command('REPLICAOF', '127.0.0.1', next.port)
  primary = next

  const key = await until('an event is taken', () => writer.api.record(newEvent()))
  t.not((await writer.api.get(`/v1/calls/${key}`)).status, 404)
  for (const { api } of [writer, reader]) t.match(await until('it can be read', () => api.call(key)), { key })
})

testWithRedis(t, 'a Redis that is unfit', async (t) => {
  const redis = await during(t, startRedis({ 'rename-command': 'WAIT ""' }))

  await t.test('as it evicts under a name of its own, takes no event and is not ready until that ends', async (t) => {
    await redis.command('CONFIG', 'SET', 'maxmemory-policy', 'volatile-random')
    const replies = (text) => text.replace('policy:volatile-random', 'policy:volatile-or-any')
    const service = await during(t, startInProcess({ REDIS_URL: await startRelay(t, () => redis, { replies }) }))
    t.match(await service.api.deliver(newEvent()), { status: 503, text: /volatile-or-any/ })
    await until('it says so', () => logged(service, /cannot store events yet/).length)
    t.strictSame(logged(service, /"msg":"ready"/), [])
    await redis.command('CONFIG', 'SET', 'maxmemory-policy', 'volatile-ttl')
    await until('it is ready', () => logged(service, /"msg":"ready"/).length)
  })

  await t.test('as it lacks script flags, like Redis 6, stops the start', async (t) => {
    const commands = (text) => text.replace('#!lua', '# lua')
    const REDIS_URL = await startRelay(t, () => redis, { commands })
    await t.rejects(startInProcess({ REDIS_URL }), /REDIS_URL must name Redis 7 or later/)
  })

  await t.test('as it lacks WAIT, stops the start only where replicas must confirm', async (t) => {
    await t.rejects(startInProcess({ ...redis.settings, REDIS_MIN_REPLICAS: '1' }), /REDIS_MIN_REPLICAS is 1.* WAIT/)
    const { api } = await during(t, startInProcess({ REDIS_URL: `${redis.url}?family=4` }))
    t.ok(await api.record(newEvent()))
  })
})
