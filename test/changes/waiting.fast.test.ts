import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, started } from '../../src/simulator/deliveries.ts'
import { MINUTE, SECOND } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { deployInProcess } from '../fixtures/in-process.ts'
import { changesOf } from '../fixtures/observe.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'

testOnBothStores(t, 'waiting', async (t, store) => {
  const clock = controlClock(t)
  const { here, there, replicas, restart } = await deployInProcess(t, { ...store.fresh(), STALL_AFTER: '1m' })
  /** A wait that is known to have begun, since a shorter one that was sent after it has run out. */
  async function startWaiting(key) {
    const answer = here.get(`/v1/calls/${key}?wait=5m`)
    await here.get(`/v1/calls/${key}?wait=30ms`)
    return { answer }
  }

  await t.test('?wait answers when the call ends, at any replica', async (t) => {
    const call = serverCall()
    const key = await here.record(started(call))
    const waits = await Promise.all([startWaiting(key), startWaiting(key)])
    await there.record(completed(serverCall({ conversationKey: call.conversationKey })))
    await there.record(completed(call))
    for (const { answer } of waits)
      t.match(await answer, { status: 200, body: { status: 'COMPLETED', events: [{}, {}] } })
    t.match(await here.get(`/v1/calls/${key}?wait=5m`), { body: { status: 'COMPLETED' } }, 'or at once, if it has')
  })

  await t.test('?wait misses no ending that races with it', async (t) => {
    const race = async (call) => {
      const key = await here.record(started(call))
      const [answer] = await Promise.all([here.get(`/v1/calls/${key}?wait=5m`), there.record(completed(call))])
      return answer.body.status
    }
    const statuses = await Promise.all(Array.from({ length: 30 }, () => race(serverCall())))
    t.same(new Set(statuses), new Set(['COMPLETED']))
  })

  await t.test('?wait gives the open call when time is up, and refuses what it cannot read', async (t) => {
    const key = await here.record(started(serverCall()))
    const askedAt = Date.now()
    t.match(await here.get(`/v1/calls/${key}?wait=100ms`), { status: 200, body: { status: 'EXECUTING' } })
    t.ok(Date.now() - askedAt >= 95)
    for (const wait of ['soon', '-1s', '6m'])
      t.match(await here.get(`/v1/calls/${key}?wait=${wait}`), { status: 400, body: { error: { message: /wait/ } } })
    t.match(await here.get('/v1/calls/unknown?wait=5m'), { status: 404 })
  })

  await t.test('a call becomes overdue once, and keeps its status', async (t) => {
    const stream = await during(t, there.stream())
    const [stalling, punctual] = [serverCall(), serverCall()]
    const patient = await here.record(approvalRequired(serverCall(), inSeconds(3600)))
    await here.record(completed(punctual))
    const punctualKey = await here.record(started(punctual))
    const approval = await here.record(approvalRequired(serverCall(), inSeconds(90)))
    const stalled = await here.record(started(stalling))

    clock.advance(MINUTE + SECOND)
    t.match((await stream.waitFor('call.overdue', stalled)).data.call, { overdue: true, status: 'EXECUTING' })
    await replicas[0].sweep()
    t.same(await changesOf(here, stream, approval), ['call.approval_required'], 'no sooner than its deadline')
    clock.advance(30 * SECOND)
    t.match((await stream.waitFor('call.overdue', approval)).data.call, { overdue: true, phase: 'pre-terminal' })
    await there.record(started(stalling))
    await there.record(completed(stalling))
    t.same(await changesOf(here, stream, stalled), ['call.started', 'call.overdue', 'call.ended'])
    t.same(await changesOf(here, stream, approval), ['call.approval_required', 'call.overdue'])
    t.same(await changesOf(here, stream, patient), ['call.approval_required'], 'a deadline outranks STALL_AFTER')
    t.same(await changesOf(here, stream, punctualKey), ['call.ended'])
  })

  await t.test('a shutdown answers those who wait', async (t) => {
    const { answer } = await startWaiting(await here.record(started(serverCall())))
    await replicas[0].stop()
    t.match(await answer, { status: 200, body: { status: 'EXECUTING' } })
    await replicas[0].restart()
  })

  await t.test('a deadline that passes while the service is down is noticed once', async (t) => {
    const before = await here.stream()
    const early = await here.record(approvalRequired(serverCall(), inSeconds(-1)))
    await before.waitFor('call.overdue', early)
    const late = await here.record(approvalRequired(serverCall(), inSeconds(30)))
    const { id } = await before.waitFor('call.approval_required', late)
    await restart({}, () => clock.advance(MINUTE))
    const after = await during(t, there.stream({}, id))
    await after.waitFor('call.overdue', late)
    await after.waitFor('call.overdue', await here.record(approvalRequired(serverCall(), inSeconds(-1))))
    t.same(await changesOf(here, after, late), ['call.overdue'])
    t.same(await changesOf(here, after, early), [])
  })
})
