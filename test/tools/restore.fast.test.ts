import t from 'tap'
import { restoreInto } from '../backup/fixtures.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { testOnBothStores } from '../fixtures/suites.ts'
import { bearer, COME_BACK_LATER, DEFERRED, DONE, MAY_HAVE_RUN, startRunning } from './running.ts'

const TOOLS = { refund: { approval: true }, again: { idempotent: true }, '*': {} }

testOnBothStores(t, 'after a restore', async (t, store) => {
  const { here, replicas, platform, start, restart } = await startRunning(t, store.fresh(), TOOLS)
  const answer = Promise.withResolvers()

  /** A run in each open state. */
  async function startEach() {
    const runs = {
      held: await start([], { name: 'refund' }),
      queued: await start([COME_BACK_LATER]),
      running: await start([answer.promise]),
      idempotent: await start([answer.promise], { name: 'again' }),
      deferred: await start([DEFERRED]),
    }
    await Promise.all([
      runs.queued.execution('queued', 1),
      runs.running.asked(),
      runs.idempotent.asked(),
      runs.deferred.execution('deferred'),
    ])
    return runs
  }

  // Since the backup, the first are still awaited and the second have been answered. Of the third, no listing can say.
  const [awaited, answered, unknown] = [await startEach(), await startEach(), await startEach()]
  const { rawPayload } = await replicas[0].server.inject({ url: '/v1/backup', headers: bearer(CREDENTIALS.API_TOKEN) })
  const fresh = store.fresh()
  const stopping = restart(fresh, async () => {
    await restoreInto(fresh, rawPayload)
    platform.recover()
    for (const { call } of Object.values(answered)) platform.abandon(call)
    for (const { misbehave } of Object.values(unknown)) misbehave('list', 'absent', Number.POSITIVE_INFINITY)
  })
  platform.misbehave('fail')
  answer.resolve(DONE)
  await stopping

  await t.test('a held run is still held, and a queued or approved one goes on only if it is listed', async (t) => {
    for (const [{ held, queued }, state, more] of [
      [awaited, 'succeeded', 1],
      [answered, 'abandoned', 0],
      [unknown, 'abandoned', 0],
    ]) {
      t.strictSame([(await held.shown()).execution.state, held.requests()], ['held', []])
      await held.decide({ approve: true })
      await Promise.all([held.execution(state), queued.execution(state)])
      t.strictSame([held.requests().length, queued.requests().length], [more, 1 + more], state)
    }
  })

  await t.test('a run that was in progress is repeated only if it is idempotent and listed', async (t) => {
    for (const { running } of [awaited, answered, unknown])
      t.match((await running.execution('failed')).reason, 'may have run')
    for (const { idempotent } of [answered, unknown]) await idempotent.execution('failed')
    await Promise.all([
      awaited.running.submission('delivered'),
      awaited.idempotent.submission('delivered'),
      answered.running.submission('unconfirmed'),
    ])
    t.match([awaited.running.taken(), awaited.idempotent.taken()], [[MAY_HAVE_RUN], [DONE.body]])
    const counts = [awaited, answered, unknown].map(({ running, idempotent }) =>
      [running, idempotent].map(({ requests }) => requests().length),
    )
    t.strictSame(counts, [
      [1, 2],
      [1, 1],
      [1, 1],
    ])
  })

  await t.test('a deferred run takes its callback', async (t) => {
    const { requests, taken } = awaited.deferred
    const { path, token } = requests()[0].body.callback
    t.equal((await here.send('POST', path, { late: true }, bearer(token))).status, 200)
    t.strictSame([taken(), requests().length], [[{ late: true }], 1])
  })
})
