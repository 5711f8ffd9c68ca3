import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { SECOND } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { COME_BACK_LATER, DONE, MAY_HAVE_RUN, startRunning } from './running.ts'

testOnBothStores(t, 'which calls are run, and when', async (t, store) => {
  const tools = {
    'crm_*': { url: '/crm', concurrency: 2 },
    'crm_admin_*': { url: '/admin' },
    crm_admin_get: { url: '/exact' },
    'crm_local_*': null,
    take_photo: null,
    '*': { url: '/any' },
  }
  const { here, there, replicas, platform, handler, start, run, logs } = await startRunning(t, store.fleeting(), tools)

  await t.test('an exact name wins, and then the longest prefix', async (t) => {
    const paths = {
      crm_admin_get: '/exact',
      crm_admin_get_all: '/admin',
      crm_find: '/crm',
      my_crm_find: '/any',
      constructor: '/any',
      'a:b c': '/any',
    }
    for (const [name, path] of Object.entries(paths)) t.equal((await run([], { name })).requests()[0].path, path, name)
  })

  await t.test('what is not for toolhook to run has no execution', async (t) => {
    const before = handler.requests.length
    const [finished, answered, awaiting] = [clientCall(), clientCall(), clientCall()]
    await here.record(completed(finished))
    void platform.awaitResult(answered)
    await here.submit(submissionFor(answered, { by: 'the client' }))
    await here.record(approvalRequired(awaiting, inSeconds(600)))
    const others = [
      serverCall(),
      ...[{ conversationKey: undefined }, { name: 'take_photo' }, { name: 'crm_local_scan' }].map(clientCall),
    ]
    for (const call of [finished, answered, awaiting, ...others])
      t.equal((await here.call(await here.record(started(call)))).execution, null)
    const recent = await run([], {}, inSeconds(-200))
    t.strictSame(handler.requests.slice(before), recent.requests())
  })

  await t.test('one that is too old is abandoned, and that is logged', async (t) => {
    const { key, execution, requests, submits } = await start([], {}, inSeconds(-301))
    t.match((await execution('abandoned')).reason, 'TOOL_MAX_AGE')
    t.match(
      logs().filter((line) => line.key === key),
      [{ level: 40, state: 'abandoned', reason: 'TOOL_MAX_AGE' }],
    )
    t.strictSame([requests(), submits()], [[], []])
  })

  await t.test("concurrency counts for each name, and a call's end cancels its request", async (t) => {
    const slow = { name: 'crm_slow' }
    const hanging = await Promise.all(Array.from({ length: 2 * replicas.length }, () => start(['hang'], slow)))
    await Promise.all(hanging.map(({ asked }) => asked()))
    const [abandoned, next] = [await start([], slow), await start([], slow)]
    await run([], { name: 'crm_quick' })
    t.strictSame([...abandoned.requests(), ...next.requests()], [])

    for (const { call } of [abandoned, ...hanging]) await there.record(ended(call, { status: 'CANCELLED' }))
    await next.submission('delivered')
    t.strictSame(
      [(await abandoned.execution('abandoned')).reason, abandoned.requests()],
      ['the call ended as CANCELLED first', []],
    )
    for (const { execution, submits } of hanging) {
      t.match(await execution('abandoned', 1), {
        reason: /CANCELLED first; the tool may have run/,
        attempts: [{ detail: 'cancelled' }],
      })
      t.strictSame(submits(), [])
    }
  })

  await t.test("a client's own result comes first", async (t) => {
    const answer = Promise.withResolvers()
    const [running, waiting] = [await start([answer.promise]), await start([COME_BACK_LATER])]
    await Promise.all([running.asked(), waiting.execution('queued', 1)])
    for (const { call } of [running, waiting]) await there.submit(submissionFor(call, { by: 'the client' }))
    answer.resolve(DONE)
    await running.execution('succeeded', 1)
    t.match((await waiting.execution('abandoned')).reason, 'from elsewhere')
    for (const { taken, submits } of [running, waiting])
      t.strictSame([taken(), submits().length], [[{ by: 'the client' }], 1])
  })
})

testOnBothStores(t, 'as time passes', async (t, store) => {
  const clock = controlClock(t)
  const { start, replicas } = await startRunning(t, store.fleeting(), { again: { idempotent: true }, '*': {} })

  await t.test('retries end two minutes after the first attempt, however old the call was then', async (t) => {
    const wait = { status: 429, headers: { 'retry-after': '50' } }
    const refused = await start([wait, wait, wait], {}, inSeconds(-150))
    const unsure = await start([{ ...wait, status: 502 }, wait, wait], { name: 'again' })
    for (const attempts of [1, 2]) {
      for (const { execution } of [refused, unsure]) await execution('queued', attempts)
      clock.advance(50 * SECOND)
    }
    for (const { submission } of [refused, unsure]) await submission('delivered')
    t.strictSame([refused.requests().length, refused.taken()], [3, [undefined]])
    t.match([unsure.requests().length, unsure.taken()], [3, [MAY_HAVE_RUN]])
  })

  await t.test('a run that is still queued at TOOL_MAX_AGE is abandoned', async (t) => {
    const { execution, requests, submits } = await start([COME_BACK_LATER], {}, inSeconds(-270))
    await execution('queued', 1)
    clock.advance(31 * SECOND)
    t.match((await execution('abandoned')).reason, 'TOOL_MAX_AGE')
    t.strictSame([requests().length, submits()], [1, []])
  })

  await t.test('a request does not leave once its lease may have run out', async (t) => {
    // As if the process had been paused just after it committed that the run has begun.
    const pauses = [30 * SECOND]
    for (const { app } of replicas) {
      // A renewal that overtook the request would rightly let it leave.
      t.capture(app.worker.leases, 'renewAll', async () => {})
      const { forHandler } = app.views
      app.views.forHandler = (call) => {
        clock.advance(pauses.pop() ?? 0)
        return forHandler.call(app.views, call)
      }
    }
    const { submission, shown, requests } = await start()
    await submission('delivered')
    const { state, attempts } = (await shown()).execution
    // Another replica may take the run over before this one has said that nothing left.
    t.match(attempts[0].detail, /not sent|stopped in mid-request/)
    t.equal(requests().length, state === 'succeeded' ? 1 : 0)
  })
})

testOnBothStores(t, 'across a restart', async (t, store) => {
  const clock = controlClock(t)
  const { start, restart, replicas, withTools } = await startRunning(t, store.fresh(), { '*': { idempotent: true } })

  await t.test('a shutdown waits for a handler, whose answer outlasts an outage of the platform', async (t) => {
    const answer = Promise.withResolvers()
    const { asked, misbehave, submission, requests, taken } = await start([answer.promise])
    await asked()
    misbehave('submit', 'fail', 2)
    const stopping = Promise.all(replicas.map((replica) => replica.stop()))
    await until(
      'all are stopping',
      async () => !(await Promise.all(replicas.map(({ api }) => api.isReady().catch(() => false)))).includes(true),
    )
    answer.resolve(DONE)
    await stopping
    await restart()
    await submission('delivered')
    t.strictSame([requests().length, taken()], [1, [DONE.body]])
  })

  await t.test('a queued run follows the new settings', async (t) => {
    const [moved, removed] = [
      await start([COME_BACK_LATER], { name: 'moved' }),
      await start([COME_BACK_LATER], { name: 'removed' }),
    ]
    const unsure = await start([{ ...COME_BACK_LATER, status: 502 }], { name: 'moved' })
    for (const { execution } of [moved, removed, unsure]) await execution('queued', 1)
    await restart(withTools({ moved: { url: '/new' } }))
    clock.advance(61 * SECOND)
    for (const { submission } of [moved, unsure]) await submission('delivered')
    t.strictSame(
      moved.requests().map(({ path }) => path),
      ['/', '/new'],
    )
    t.match(
      [unsure.requests().length, unsure.taken(), (await unsure.shown()).execution.reason],
      [1, [MAY_HAVE_RUN], /no longer idempotent/],
    )
    t.equal((await removed.shown()).execution.state, 'queued', 'for a replica that may have its handler')
    clock.advance(30 * SECOND)
    t.match((await removed.execution('abandoned')).reason, 'no longer has a handler')
  })
})

testOnBothStores(t, 'a slow tool with large arguments holds up no other', async (t, store) => {
  const { start, run, replicas } = await startRunning(t, store.fleeting(), { '*': {} })
  // Jobs say that they are as large as all the room that there is for them.
  for (const { app } of replicas) {
    const { schedule } = app.worker
    app.worker.schedule = (transaction, order, ...rest) =>
      schedule.call(app.worker, transaction, order.queue === 'run:large' ? { ...order, size: 2 ** 40 } : order, ...rest)
  }
  const large = await Promise.all(replicas.map(() => start(['hang'], { name: 'large' })))
  await Promise.all(large.map(({ asked }) => asked()))
  t.strictSame((await run()).taken(), [DONE.body])
})
