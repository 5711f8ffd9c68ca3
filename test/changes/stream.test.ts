import { once } from 'node:events'
import { get } from 'node:http'
import { text } from 'node:stream/consumers'
import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { changesOf } from '../fixtures/observe.ts'
import { launchService } from '../fixtures/service.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { apiHead, sendRaw, statusOn } from '../server/raw-socket.ts'
import { hasEvents, labels } from './seen.ts'

const megabytes = (count) => ({ text: 'x'.repeat(count * 2 ** 20) })

testOnBothStores(t, 'a stream in trouble', async (t, store) => {
  const { api, url } = await during(t, launchService(store.fresh()))

  await t.test('gives a good reader a call that is larger than the backlog', async (t) => {
    const stream = await during(t, api.stream())
    const keys = await Promise.all([9, 0, 0].map((size) => api.record(completed(serverCall(), megabytes(size)))))
    keys.push(await api.record(completed(serverCall())))
    for (const key of keys) t.ok(await stream.waitFor('call.ended', key))
  })

  await t.test('cuts off a reader that has stopped, which can then resume', async (t) => {
    const headers = { authorization: `Bearer ${CREDENTIALS.API_TOKEN}` }
    const [stopped] = await once(get(`${url}/v1/stream`, { headers }), 'response')
    const reading = await during(t, api.stream())
    const beginning = await until('the stream has an id', () => reading.lastEventId)
    for (let n = 0; n < 24; n++)
      await reading.waitFor('call.ended', await api.record(completed(serverCall(), megabytes(1))))
    await t.rejects(once(stopped.resume(), 'end'), { code: 'ECONNRESET' })
    const resumed = await during(t, api.stream({}, beginning))
    await hasEvents(resumed, 24)
    t.same(labels(resumed), labels(reading))
  })
})

t.test('streams that are each a little behind are cut off, oldest first, once all are too far', async (t) => {
  const { api, url } = await during(t, launchService({ NODE_OPTIONS: '--max-old-space-size=128' }))
  const reading = await during(t, api.stream({ toolName: 'last' }))
  const stopped = []
  for (const conversationKey of ['a', 'b', 'c']) {
    const socket = await sendRaw(t, url, apiHead(`GET /v1/stream?conversationKey=${conversationKey}`))
    await statusOn(socket)
    stopped.push(socket)
    await api.record(completed(serverCall({ conversationKey }), megabytes(7)))
  }
  await reading.waitFor('call.started', await api.record(started(serverCall({ name: 'last' }))))
  t.match((await api.get('/metrics')).text, 'toolhook_open_streams 3')
  t.ok((await text(stopped[0])).length < 7 * 2 ** 20)
})

testOnBothStores(t, 'SIGTERM ends streams and waits, and a stream resumes after kill -9', async (t, store) => {
  const service = await during(t, launchService(store.fresh()))
  const { api } = service
  const stream = await api.stream()
  const key = await api.record(started(serverCall()))
  await stream.waitFor('call.started', key)
  const waiting = api.get(`/v1/calls/${key}?wait=5m`)
  await api.get(`/v1/calls/${key}?wait=100ms`)
  t.match(await service.stop(), { code: 0 })
  t.match(await waiting, { status: 200, body: { status: 'EXECUTING' } })
  await stream.closed

  await service.restart()
  const missed = await api.record(started(serverCall()))
  await service.restart()
  const resumed = await during(t, api.stream({}, stream.lastEventId))
  t.same(await changesOf(api, resumed, missed), ['call.started'])
})
