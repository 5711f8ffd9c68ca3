import { mock } from 'node:test'
import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { HOUR, SECOND } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { startCluster } from '../fixtures/cluster.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { deployInProcess, startInProcess } from '../fixtures/in-process.ts'
import { changesOf } from '../fixtures/observe.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { hasEvents, labels } from './seen.ts'

async function streamSuite(t, settings) {
  const clock = controlClock(t)
  const platform = await during(t, Platform.start())
  const { here, there, replicas, restart } = await deployInProcess(t, { ...settings, ...platform.settings })
  const deliverEverywhere = async (delivery) =>
    (await Promise.all([here, there, here].map((api) => api.record(delivery))))[0]

  await t.test('shows each change once, whichever replicas hear of it', async (t) => {
    const stream = await during(t, there.stream())
    t.match(stream.headers, { 'content-type': /^text\/event-stream/, 'x-accel-buffering': 'no' })
    const call = clientCall()
    platform.awaitResult(call)
    const key = await deliverEverywhere(started(call))
    await Promise.all([here, there].map((api) => api.submit(submissionFor(call, { ok: true }))))
    await stream.waitFor('result.delivered', key)
    await deliverEverywhere(completed(call))
    await deliverEverywhere(ended(call, { status: 'FAILED' }))
    t.same(await changesOf(here, stream, key), ['call.started', 'result.delivered', 'call.ended'])
    t.match((await stream.waitFor('call.ended', key)).data, { type: 'call.ended', call: { status: 'COMPLETED' } })

    const approval = await deliverEverywhere(approvalRequired(serverCall(), inSeconds(3600)))
    t.same(await changesOf(here, stream, approval), ['call.approval_required'])

    const reversed = serverCall()
    await deliverEverywhere(completed(reversed))
    t.same(await changesOf(here, stream, await deliverEverywhere(started(reversed))), ['call.ended'], 'a late start')

    const refused = clientCall()
    const refusedKey = await here.record(started(refused))
    platform.misbehave('reject', { on: 'submit', times: 1 })
    await here.submit(submissionFor(refused, { ok: true }))
    t.same(await changesOf(here, stream, refusedKey), ['call.started', 'result.undelivered'])
  })

  await t.test('filters, live and on resuming', async (t) => {
    const conversationKey = 'a conversation & more'
    const cases = [
      [{ conversationKey }, [0, 1, 3]],
      [{ toolName: 'wanted' }, [1, 2, 3]],
      [{ isClientTool: 'true' }, [0, 3]],
      [{ toolName: 'wanted', isClientTool: 'false' }, [1, 2]],
    ]
    const streams = await Promise.all(cases.map(([filters]) => during(t, there.stream(filters))))
    const beginning = await until('the stream has an id', () => streams[0].lastEventId)
    const keys = []
    for (const call of [
      clientCall({ conversationKey }),
      serverCall({ conversationKey, name: 'wanted' }),
      serverCall({ name: 'wanted' }),
      clientCall({ conversationKey, name: 'wanted' }),
    ])
      keys.push(await here.record(started(call)))
    for (const [n, [filters, wanted]] of cases.entries()) {
      const expected = wanted.map((index) => `call.started ${keys[index]}`).sort()
      for (const stream of [streams[n], await during(t, here.stream(filters, beginning))]) {
        await hasEvents(stream, expected.length)
        t.same(labels(stream).sort(), expected, JSON.stringify(filters))
      }
    }
    t.match(await here.get('/v1/stream?status=FAILED'), { status: 400, body: { error: { message: /status/ } } })
    t.match(await here.get('/v1/stream', { authorization: 'Bearer wrong' }), { status: 401 })
  })

  await t.test('keeps a call on one line, however its delivery was spaced', async (t) => {
    const stream = await during(t, there.stream())
    const spaced = JSON.stringify(started(serverCall({ argumentsJson: { text: 'a\n\nevent: b' } })), null, 2)
    const key = await here.record(spaced.replaceAll('\n', '\r\n\n'))
    t.same((await stream.waitFor('call.started', key)).data.call.argumentsJson, { text: 'a\n\nevent: b' })
  })

  await t.test('resumes from any event, at any replica, while more arrive', async (t) => {
    let stream = await here.stream()
    const calls = Array.from({ length: 120 }, () => serverCall())
    const sendShare = async (share) => {
      const keys = []
      for (const call of calls.filter((_, n) => n % 6 === share)) {
        await here.record(started(call))
        keys.push(await there.record(completed(call)))
      }
      return keys
    }
    const sending = Promise.all([0, 1, 2, 3, 4, 5].map(sendShare))
    const taken = { events: [] }
    for (let hop = 0; taken.events.length < 2 * calls.length; hop++) {
      await hasEvents(stream, 1)
      await stream.close()
      // Taking only a few makes most hops start among changes that were committed together.
      taken.events.push(...stream.events.slice(0, 1 + (hop % 17)))
      stream = await (hop % 2 ? here : there).stream({}, taken.events.at(-1).id)
    }
    await stream.close()
    const keys = (await sending).flat()
    const shownOf = (key) => labels(taken).filter((label) => label.endsWith(key))
    t.same(
      keys.map(shownOf),
      keys.map((key) => [`call.started ${key}`, `call.ended ${key}`]),
    )
  })

  await t.test('resets on an id that it did not give, and goes on', async (t) => {
    const probe = await during(t, here.stream())
    const current = await until('the stream has an id', () => probe.lastEventId)
    for (const id of ['nonsense', '17', `${current}.${current}`, current.replace(/^\w+/, 'zzzzzzzzz')]) {
      const stream = await during(t, here.stream({}, id))
      await stream.waitFor('call.started', await there.record(started(serverCall())))
      t.same(stream.types, ['reset', 'call.started'], id.slice(0, 20))
    }
  })

  await t.test('closes on shutdown, and resumes after a restart', async (t) => {
    const stream = await here.stream()
    await stream.waitFor('call.started', await here.record(started(serverCall())))
    await replicas[0].stop()
    await stream.closed
    await replicas[0].restart()
    const missed = await there.record(started(serverCall()))
    const resumed = await during(t, here.stream({}, stream.lastEventId))
    t.same(await changesOf(here, resumed, missed), ['call.started'])
    t.equal(resumed.events.length, 2)
  })

  await t.test('resets once the missed changes are over an hour old', async (t) => {
    const stream = await during(t, here.stream())
    const { id } = await stream.waitFor('call.ended', await here.record(completed(serverCall())))
    await stream.waitFor('call.ended', await here.record(completed(serverCall())))
    await restart({}, () => clock.advance(1.5 * HOUR))
    const reset = await until('the changes are forgotten', async () => {
      const resumed = await here.stream({}, id)
      await hasEvents(resumed, 1)
      await resumed.close()
      return resumed.events.find(({ event }) => event === 'reset')
    })
    t.same(reset.data, { type: 'reset' })
  })
}

testOnBothStores(t, 'the stream', (t, store) => streamSuite(t, store.fresh()))
testWithRedis(t, 'the stream (Cluster)', async (t) => streamSuite(t, (await during(t, startCluster())).settings))

testOnBothStores(t, 'a stream resets on an id from a store that has since been emptied', async (t, store) => {
  const earlier = await during(t, startInProcess(store.fleeting()))
  const { api } = await during(t, startInProcess(store.fleeting()))
  const old = await during(t, earlier.api.stream())
  await old.waitFor('call.started', await earlier.api.record(started(serverCall())))
  for (let n = 0; n < 3; n++) await api.record(started(serverCall()))
  const stream = await during(t, api.stream({}, old.lastEventId))
  await hasEvents(stream, 1)
  t.equal(stream.types[0], 'reset')
})

t.test('a quiet stream has a heartbeat, from which it can resume', async (t) => {
  const { api } = await during(t, startInProcess())
  mock.timers.enable({ apis: ['setInterval'] })
  t.teardown(() => mock.timers.reset())
  const quiet = await during(t, api.stream({ toolName: 'rare_tool' }))
  const busy = await during(t, api.stream())
  const firstId = await until('the stream has an id', () => quiet.lastEventId)
  await busy.waitFor('call.started', await api.record(started(serverCall())))

  mock.timers.tick(15 * SECOND)
  await until('a heartbeat moves the id on', () => quiet.lastEventId !== firstId)
  t.ok(quiet.comments.length >= 2)
  t.same(quiet.events, [])
  const withData = { event: 'heartbeat', id: quiet.lastEventId, data: { type: 'heartbeat' } }
  t.strictSame(quiet.heartbeats.at(-1), withData, 'since some clients keep an id only with data')
  const missed = await api.record(started(serverCall()))
  const resumed = await during(t, api.stream({}, quiet.lastEventId))
  await hasEvents(resumed, 1)
  t.same(labels(resumed), [`call.started ${missed}`])
})
