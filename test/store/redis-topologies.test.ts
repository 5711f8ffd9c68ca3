import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { startCluster } from '../fixtures/cluster.ts'
import { freePort } from '../fixtures/free-port.ts'
import { RedisServer, startRedis } from '../fixtures/redis.ts'
import { startSentinel } from '../fixtures/sentinel.ts'
import { launchService, spawnService } from '../fixtures/service.ts'
import { during, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { assertRecovers, assertRefuses, newEvent, recordMany } from './outage.ts'

/** Sends events all through `work`, and gives the keys of those that were acknowledged. */
async function underTraffic({ api }, work) {
  const keys = []
  let isOver = false
  async function send() {
    while (!isOver && keys.length < 5000) keys.push(await until('an event is taken', () => api.record(newEvent())))
  }
  const senders = [send(), send()]
  await until('traffic flows', () => keys.length > 10)
  await work()
  isOver = true
  await Promise.all(senders)
  return keys
}

async function moveSlot(slot, from, to, others) {
  const [fromId, toId] = await Promise.all([from, to].map((node) => node.command('CLUSTER', 'MYID')))
  await to.command('CLUSTER', 'SETSLOT', slot, 'IMPORTING', fromId)
  await from.command('CLUSTER', 'SETSLOT', slot, 'MIGRATING', toId)
  for (;;) {
    const keys = await from.command('CLUSTER', 'GETKEYSINSLOT', slot, 3)
    if (keys.length === 0) break
    await from.command('MIGRATE', '127.0.0.1', to.port, '', 0, 10_000, 'KEYS', ...keys)
  }
  for (const node of [to, from, ...others]) await node.command('CLUSTER', 'SETSLOT', slot, 'NODE', toId)
}

testWithRedis(t, 'Sentinel', async (t) => {
  const group = await during(t, startSentinel())
  const service = await during(t, launchService(group.settings))
  const [primary, replica] = group.nodes
  const event = newEvent()
  const keys = [await service.api.record(event)]

  await t.test('a write that no replica confirms gets 503, and so does a duplicate', async (t) => {
    const stream = await during(t, service.api.stream())
    replica.pause()
    await assertRefuses(t, service, /REDIS_MIN_REPLICAS is 1/, [event])
    await assertRefuses(t, service, /unavailable/, [newEvent(), event, event, event])
    t.strictSame(stream.events, [], 'what a failover could undo is not streamed')
    replica.resume()
    await assertRecovers(t, service, keys)
  })

  await t.test('a failover loses nothing, even with the first sentinel down', async (t) => {
    await group.untilHealthy()
    await group.sentinels[0].kill()
    keys.push(...(await underTraffic(service, () => primary.kill().then(() => group.revive(primary)))))
    t.equal(await group.primary(), replica)
    await assertRecovers(t, service, keys)
  })

  await t.test('a sentinel that is cut off, and names a lone primary, is passed over', async (t) => {
    const lone = await during(t, startRedis())
    const watch = { 'sentinel monitor': `mymaster 127.0.0.1 ${lone.port} 2` }
    const cutOff = await during(t, new RedisServer(await freePort(), watch, ['--sentinel']).untilReady())
    const other = await during(t, launchService({ ...group.settings, REDIS_URL: cutOff.url }))
    await assertRecovers(t, other, keys)
  })
})

testWithRedis(t, 'Cluster', async (t) => {
  const cluster = await during(t, startCluster())
  const service = await during(t, launchService(cluster.settings))
  const [first, second, third] = cluster.nodes
  const keys = await recordMany(service, 150)
  const conversationsOn = async (node, name = '*') => (await node.command('KEYS', `*:conv:${name}`)).length

  await t.test('conversations spread over the primaries, and each stays on one', async (t) => {
    for (const node of cluster.nodes) t.ok((await conversationsOn(node)) > 20)
    for (let n = 0; n < 20; n++) await service.api.record(started(serverCall({ conversationKey: 'long' })))
    t.strictSame((await Promise.all(cluster.nodes.map((node) => conversationsOn(node, 'long')))).sort(), [0, 0, 1])
  })

  await t.test('a resharding loses nothing', async (t) => {
    const slots = new Set()
    for (const key of await first.command('KEYS', '*:meta')) slots.add(await first.command('CLUSTER', 'KEYSLOT', key))
    const moveAll = async () => {
      for (const slot of slots) await moveSlot(slot, first, second, [third])
    }
    keys.push(...(await underTraffic(service, moveAll)))
    await assertRecovers(t, service, keys)
    t.equal(await first.command('DBSIZE'), 0)
  })

  await t.test('one of its nodes is not taken for a single Redis', async (t) => {
    const other = await during(t, spawnService(second.settings))
    t.equal((await other.exited).code, 1)
    t.match(other.stderr, 'REDIS_TOPOLOGY=cluster')
  })
})

testWithRedis(t, 'a failover in a Cluster loses nothing', async (t) => {
  const cluster = await during(t, startCluster({ withReplicas: true }))
  const service = await during(t, launchService({ ...cluster.settings, REDIS_NODES: '' }))
  const [named] = cluster.nodes
  const keys = await underTraffic(service, () => named.kill().then(() => cluster.revive(named)))
  await assertRecovers(t, service, keys)
})
