import t from 'tap'
import { deploy, hoursLater } from '../fixtures/deployment.ts'
import { freePort } from '../fixtures/free-port.ts'
import { startRedis } from '../fixtures/redis.ts'
import { launchService } from '../fixtures/service.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { DONE, MAY_HAVE_RUN, startRunning } from './running.ts'

const TOOLS = { refund: { concurrency: 1 }, lookup: { idempotent: true }, wire: { approval: true } }
/** By this clock, the leases of the other processes have run out. */
const A_MINUTE_LATER = hoursLater(1 / 60)
const idsOf = ({ requests }) => requests().map(({ headers }) => headers['webhook-id'])

testOnBothStores(t, 'after kill -9 in mid-request, only an idempotent tool runs again', async (t, store) => {
  const { start, restart, replicas } = await startRunning(t, store.fresh(), TOOLS, deploy)
  const refunds = await Promise.all(replicas.map(() => start(['hang'], { name: 'refund' })))
  const lookup = await start(['hang'], { name: 'lookup' })
  await Promise.all([...refunds, lookup].map(({ asked }) => asked()))
  const [waiting, held] = [await start([], { name: 'refund' }), await start([], { name: 'wire' })]
  await restart(A_MINUTE_LATER)

  for (const { submission } of [...refunds, lookup, waiting]) await submission('delivered')
  for (const { taken, requests, shown } of refunds) {
    t.match([taken(), requests().length], [[MAY_HAVE_RUN], 1])
    t.match((await shown()).execution, {
      state: 'failed',
      reason: /may have run/,
      attempts: [{ status: null, durationMs: null }],
    })
  }
  t.strictSame([lookup.taken(), idsOf(lookup)], [[DONE.body], Array(2).fill(idsOf(lookup)[0])])
  t.strictSame([waiting.taken(), waiting.requests().length], [[DONE.body], 1])
  t.strictSame([(await held.shown()).execution.state, held.requests()], ['held', []])
})

testWithRedis(t, 'a replica that was paused in mid-request changes nothing of what another has done', async (t) => {
  const redis = await during(t, startRedis())
  const alone = async (t, settings) => {
    const service = await during(t, launchService(settings))
    return { replicas: [service], here: service.api, there: service.api }
  }
  const { start, replicas } = await startRunning(t, redis.settings, TOOLS, alone)
  const [paused] = replicas
  const answer = Promise.withResolvers()
  const [refund, lookup] = [
    await start([answer.promise], { name: 'refund' }),
    await start([answer.promise], { name: 'lookup' }),
  ]
  await Promise.all([refund.asked(), lookup.asked()])
  paused.pause()
  answer.resolve({ status: 200, body: { late: true } })

  const { api } = await during(
    t,
    launchService({ ...paused.settings, PORT: String(await freePort()), ...A_MINUTE_LATER }),
  )
  for (const { key } of [refund, lookup])
    await api.untilCall(key, ({ submission }) => submission?.state === 'delivered')
  paused.resume()
  t.match(await paused.stop(), { code: 0 }, 'it has dealt with its answers')
  t.match([refund.taken(), lookup.taken()], [[MAY_HAVE_RUN], [DONE.body]])
  t.strictSame(
    [refund, lookup].map(({ requests, submits }) => [requests().length, submits().length]),
    [
      [1, 1],
      [2, 1],
    ],
  )
  t.match(await api.call(refund.key), { execution: { state: 'failed' }, submission: { resultJson: MAY_HAVE_RUN } })
})
