import { text } from 'node:stream/consumers'
import { pino } from 'pino'
import t from 'tap'
import { parseSettings } from '../../src/config/parse-settings.ts'
import { Admission } from '../../src/server/admission.ts'
import { Connections } from '../../src/server/connections.ts'
import { createServer } from '../../src/server/create-server.ts'
import { MIB } from '../../src/support/units.ts'
import { ApiClient } from '../fixtures/api-client.ts'
import { until } from '../fixtures/until.ts'
import { apiHead, sendRaw, statusOn } from './raw-socket.ts'
import { refused } from './refused.ts'

/** More than the system buffers for a reader, and more than half of an outbox. */
const LARGE = 'x'.repeat(20 * MIB)

async function serve(t, addRoutes, given = {}) {
  const settings = parseSettings(given)
  const server = createServer(settings, pino({ level: 'silent' }))
  const connections = new Connections()
  const admission = new Admission(settings, 256 * MIB, connections)
  connections.guard(server)
  admission.guardAnswers(server)
  admission.guardRequests(server)
  addRoutes(server)
  const url = await server.listen({ host: '127.0.0.1', port: 0 })
  t.teardown(() => Promise.all([server.close(), server.server.closeAllConnections()]))
  return { server, admission, url, api: new ApiClient(url) }
}

const sending =
  (json) =>
  ({ outbox }, reply) =>
    outbox.sendJson(reply, async () => [json])

t.test('a large answer waits until the reader in its way is cut off, and a small one does not', async (t) => {
  const { url, api } = await serve(t, (server) => {
    server.get('/large', sending(`"${LARGE}"`)).get('/small', sending(`"${'x'.repeat(100_000)}"`))
  })
  const stalled = await sendRaw(t, url, apiHead('GET /large'))
  await statusOn(stalled)
  const large = api.get('/large')
  t.equal((await Promise.race([large, api.get('/small')])).body.length, 100_000)
  t.ok((await large).body === LARGE)
  t.ok((await text(stalled)).length < LARGE.length / 2)
})

t.test('only a few answers are built at once', async (t) => {
  const building = { now: 0, most: 0 }
  const { server, admission } = await serve(t, (server) =>
    server.get('/', ({ outbox }, reply) =>
      outbox.sendJson(reply, async () => {
        building.most = Math.max(building.most, ++building.now)
        await new Promise(setImmediate)
        building.now--
        return ['{}']
      }),
    ),
  )
  const answers = await Promise.all(Array.from({ length: 50 }, () => server.inject('/')))
  t.same(new Set(answers.map(({ body }) => body)), new Set(['{}']))
  t.equal(building.most, 8)
  await until('every request has left its room', () => admission.isIdle)
})

t.test('an answer that cannot be built again is refused while it has no room', async (t) => {
  const { url, api } = await serve(t, (server) => server.post('/', async () => Buffer.from(LARGE)))
  t.equal(await statusOn(await sendRaw(t, url, apiHead('POST /'))), 200)
  refused(t, await api.post('/'), 503, 'overloaded', /was carried out/)
  await until('the stalled reader makes way', async () => (await api.post('/')).text === LARGE, {
    timeoutMs: 10_000,
    intervalMs: 250,
  })
})

t.test('a reader that takes nothing is cut off, however its answer is written, and a slow one is not', async (t) => {
  const { url, admission } = await serve(
    t,
    (server) => server.get('/raw', (_, reply) => void reply.hijack().raw.write(LARGE)).get('/', sending(LARGE)),
    { REQUEST_TIMEOUT: '1s' },
  )
  await statusOn(await sendRaw(t, url, apiHead('GET /raw')))
  await until('it has left its room', () => admission.isIdle)

  const slow = await sendRaw(t, url, apiHead('GET /', { connection: 'close' }))
  let [received, allowed] = [0, 0]
  using _pace = setInterval(() => {
    allowed += MIB
    slow.resume()
  }, 100)
  slow.on('data', ({ length }) => {
    received += length
    if (received > allowed) slow.pause()
  })
  await until('the slow reader is done', () => slow.closed)
  t.ok(received > LARGE.length)
})

t.test('only a few downloads run at once, and they take no room from reads', async (t) => {
  const { url, api } = await serve(t, (server) => {
    server.get('/download', { config: { room: 'downloads' } }, (_, reply) => void reply.hijack().raw.write('first'))
    server.get('/', async () => ({}))
  })
  const statuses = []
  for (let n = 0; n < 5; n++) statuses.push(await statusOn(await sendRaw(t, url, apiHead('GET /download'))))
  t.same([...statuses, (await api.get('/')).status], [200, 200, 200, 200, 503, 200])
})

t.test('a request whose client hangs up keeps its room until its handler is done', async (t) => {
  const [begun, hungUp, work] = [1, 2, 3].map(() => Promise.withResolvers())
  const handle = (_, reply) => {
    reply.raw.on('close', hungUp.resolve)
    begun.resolve()
    return work.promise
  }
  const { url, api } = await serve(t, (server) => server.post('/slow', handle).post('/', async () => ({})), {
    MAX_IN_FLIGHT: '1',
  })
  const socket = await sendRaw(t, url, apiHead('POST /slow'))
  await begun.promise
  socket.destroy()
  await hungUp.promise
  refused(t, await api.post('/'), 503, 'overloaded')
  work.resolve({})
  t.equal((await api.post('/')).status, 200)
})
