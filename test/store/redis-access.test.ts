import { execFileSync, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { createServer } from 'node:tls'
import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { createUser, urlFor } from '../fixtures/acl.ts'
import { startCluster } from '../fixtures/cluster.ts'
import { freePort } from '../fixtures/free-port.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startRedis } from '../fixtures/redis.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { launchService, spawnService } from '../fixtures/service.ts'
import { during, testNeeding, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { assertRecovers, logged, untilLogged } from './outage.ts'

/** Takes a call through every command that the store has, to its removal. */
async function useEverything(t, settings, nodes) {
  const service = await during(t, launchService({ ...settings, RETENTION: '2s' }))
  const { api } = service
  const stream = await during(t, api.stream())
  const call = serverCall()
  for (const delivery of [started(call), completed(call)]) await api.record(delivery)
  await stream.waitFor('call.ended')
  t.match(await api.calls(), [{ status: 'COMPLETED' }])
  await until('the call has gone', async () => (await api.stats()).total === 0)
  for (const node of nodes) t.strictSame(await node.command('ACL', 'LOG'), [])
  t.strictSame(logged(service, /"level":50/), [])
}

async function assertNeverReady(t, settings, reason) {
  const service = await during(t, spawnService(settings))
  await untilLogged(service, reason)
  t.equal((await service.api.get('/readyz')).status, 503)
  return service
}

testWithRedis(t, 'an ACL user', async (t) => {
  const redis = await during(t, startRedis({ requirepass: 'the-owner' }))
  await createUser(redis, 'toolhook')

  await t.test('needs only the documented rules', async (t) => {
    await useEverything(t, { REDIS_URL: `${urlFor(redis, 'toolhook')}/3` }, [redis])
    t.ok((await redis.info()).db3)
  })

  await t.test('needs no more on a Cluster, with WAIT', async (t) => {
    const cluster = await during(t, startCluster({ withReplicas: true }))
    for (const node of cluster.nodes) await createUser(node, 'toolhook')
    await useEverything(t, { ...cluster.settings, REDIS_URL: urlFor(cluster.nodes[0], 'toolhook') }, cluster.nodes)
  })

  await t.test('works without INFO, with a warning', async (t) => {
    await createUser(redis, 'blind', '-info')
    const service = await during(t, launchService({ REDIS_URL: urlFor(redis, 'blind') }))
    await assertRecovers(t, service, [])
    t.equal(logged(service, /INFO is forbidden/).length, 1)
  })

  await t.test('with a wrong password is told so, and the password is not logged', async (t) => {
    const service = await assertNeverReady(t, { REDIS_URL: urlFor(redis, 'nobody') }, /WRONGPASS/)
    t.match((await service.api.read('/v1/problems')).problems, [{ code: 'store_unwritable', message: /WRONGPASS/ }])
    t.notMatch(service.output, /p(@|%40)ss/)
  })
})

testWithRedis(t, 'TLS', async (t) => {
  const openssl = { program: 'openssl', isInstalled: spawnSync('openssl', ['version']).status === 0 }
  await testNeeding(t, openssl, 'with a private authority', async (t) => {
    const dir = scratchDir()
    const [cert, key] = [join(dir, 'cert.pem'), join(dir, 'key.pem')]
    const request = 'req -x509 -nodes -newkey rsa:2048 -days 1 -subj /CN=test -addext subjectAltName=DNS:localhost'
    execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' })
    const port = await freePort()
    const files = { 'tls-cert-file': cert, 'tls-key-file': key, 'tls-ca-cert-file': cert }
    const redis = await during(t, startRedis({ 'tls-port': port, ...files }))
    const settings = {
      REDIS_URL: `rediss://localhost:${port}`,
      REDIS_CA_FILE: cert,
      REDIS_CERT_FILE: cert,
      REDIS_KEY_FILE: key,
    }

    await t.test('and a client certificate', async (t) =>
      assertRecovers(t, await during(t, launchService(settings)), []),
    )

    await t.test('refuses a server that it has no reason to trust', async (t) => {
      await assertNeverReady(t, { ...settings, REDIS_CA_FILE: '' }, /self.signed/)
      await assertNeverReady(t, { ...settings, REDIS_URL: `rediss://127.0.0.1:${port}` }, /does not match/)
    })

    await t.test('checks it against REDIS_TLS_SERVERNAME, or with a warning not at all', async (t) => {
      const byAddress = { ...settings, REDIS_URL: `rediss://127.0.0.1:${port}` }
      await during(t, startInProcess({ ...byAddress, REDIS_TLS_SERVERNAME: 'localhost' }))
      await assertNeverReady(t, { ...settings, REDIS_TLS_SERVERNAME: 'other.example' }, /does not match/)
      const unchecked = await during(t, startInProcess({ ...byAddress, REDIS_CA_FILE: '', REDIS_TLS_VERIFY: 'False' }))
      t.equal(logged(unchecked, /"level":40.*REDIS_TLS_VERIFY is false/).length, 1)
    })

    await t.test("checks a Cluster's addresses against the URL's name", async (t) => {
      const [tlsPort, bus] = [await freePort(), await freePort()]
      const cluster = { 'cluster-enabled': 'yes', 'cluster-port': bus, 'tls-cluster': 'yes' }
      const announced = { 'tls-port': tlsPort, 'cluster-announce-ip': '127.0.0.1' }
      const node = await during(t, startRedis({ ...cluster, ...announced, ...files }))
      await node.command('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383)
      const topology = {
        REDIS_URL: `rediss://localhost:${tlsPort}`,
        REDIS_TOPOLOGY: 'cluster',
        REDIS_MIN_REPLICAS: '0',
      }
      await assertRecovers(t, await during(t, launchService({ ...settings, ...topology })), [])
    })

    await t.test('names the host, for gateways that route by it', async (t) => {
      const names = new Set()
      const gateway = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (client) => {
        names.add(client.servername)
        const target = connect(redis.port, '127.0.0.1')
        client.pipe(target).pipe(client)
        for (const socket of [client, target]) socket.on('error', () => target.destroy())
      })
      await once(gateway.listen(0, '127.0.0.1'), 'listening')
      t.teardown(() => void gateway.close())
      await during(t, launchService({ ...settings, REDIS_URL: `rediss://localhost:${gateway.address().port}` }))
      t.strictSame([...names], ['localhost'])
    })

    await t.test('stops the start, with the setting, when a file is of no use', async (t) => {
      for (const [name, path] of [
        ['REDIS_CA_FILE', join(dir, 'absent.pem')],
        ['REDIS_CA_FILE', key],
        ['REDIS_KEY_FILE', cert],
      ]) {
        const service = await during(t, spawnService({ ...settings, [name]: path }))
        await until('it ends or complains', () => !service.isRunning || logged(service, /"level":50/).length)
        t.equal((await service.kill()).code, 1)
        t.match(service.stderr, name)
      }
    })
  })
})
