import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { timeOf } from '../../src/store/ids.ts'
import { DAY, HOUR, MINUTE } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { recordMany } from '../store/outage.ts'

testOnBothStores(t, 'after a clock was ahead', async (t, store) => {
  const test = (name, body) =>
    t.test(name, async (t) => {
      const [clock, now] = [controlClock(t), Date.now()]
      await body(t, { ...clock, jump: () => clock.set(now + 2 * DAY), jumpBack: () => clock.set(now) })
    })

  await test('new calls carry the true time, and paging misses none', async (t, clock) => {
    const service = await during(t, startInProcess(store.fleeting()))
    const keys = await recordMany(service, 10)
    clock.jump()
    keys.push(...(await recordMany(service, 10)))
    const paged = []
    const page = await service.api.read('/v1/calls?limit=7')
    paged.push(...page.calls)
    clock.jumpBack()
    const later = await recordMany(service, 10)
    t.ok(later.every((key) => timeOf(key) < Date.now() + MINUTE))
    paged.push(...(await service.api.calls({ limit: '7', cursor: page.nextCursor })))
    t.strictSame(paged.map(({ key }) => key).sort(), [...keys, ...later].sort())
    t.equal(new Set([...keys, ...later]).size, 30)
  })

  await test('the events of a reused id still find their calls', async (t, clock) => {
    const { api } = await during(t, startInProcess(store.fleeting()))
    const calls = [1, 2, 3].map((n) => serverCall({ conversationKey: 'long', id: 'call_0', argumentsJson: { n } }))
    clock.jump()
    const keys = [await api.record(started(calls[0]))]
    clock.jumpBack()
    for (const call of calls.slice(1)) keys.push(await api.record(started(call)))
    for (const [n, call] of calls.entries()) t.equal(await api.record(completed(call)), keys[n])
  })

  for (const isRestarted of [false, true])
    await test(`a queued result goes on${isRestarted ? ', at the next start' : ''}`, async (t, clock) => {
      const platform = await during(t, Platform.start())
      const service = await during(t, startInProcess({ ...store.fresh(), ...platform.settings }))
      const call = clientCall()
      void platform.awaitResult(call)
      clock.jump()
      const key = await service.api.record(started(call))
      platform.misbehave('throttle')
      t.equal((await service.api.submit(submissionFor(call, {}))).status, 202)
      if (isRestarted) await service.stop()
      clock.jumpBack()
      platform.recover()
      if (isRestarted) await service.restart()
      await service.api.untilCall(key, ({ submission }) => submission.state === 'delivered')
      t.equal(platform.applied.length, 1)
    })

  await test('a stream goes on and resumes, and old changes are still forgotten', async (t, clock) => {
    const { api, app, sweep } = await during(t, startInProcess(store.fleeting()))
    clock.jump()
    const stream = await during(t, api.stream())
    const { id } = await stream.waitFor('call.ended', await api.record(completed(serverCall())))
    clock.jumpBack()
    const key = await api.record(completed(serverCall()))
    await stream.waitFor('call.ended', key)
    const resumed = await during(t, api.stream({}, id))
    await resumed.waitFor('call.ended', key)
    t.strictSame(resumed.types, ['call.ended'])

    const changes = () => app.database.partitions[0].changesAfter({ time: 0, count: 0 }, 10)
    t.equal((await changes()).length, 2)
    for (let hours = 0; hours < 2; hours++) {
      clock.advance(HOUR + MINUTE)
      await sweep()
    }
    await t.resolves(until('only the last is left', async () => (await changes()).length === 1))
  })
})
