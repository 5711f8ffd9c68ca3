import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { launchService } from '../fixtures/service.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { refused } from './refused.ts'
import { beginDelivery } from './slow-delivery.ts'

testOnBothStores(t, 'SIGTERM', async (t, store) => {
  const service = await during(t, launchService({ ...store.fresh(), SHUTDOWN_DELAY: '3s' }))
  const { api } = service
  const slow = await beginDelivery(service.url, started(serverCall()))
  const exited = service.stop()

  await until('readiness fails', async () => !(await api.isReady()))
  refused(t, await api.get('/readyz'), 503, 'shutting_down')
  t.equal((await api.get('/healthz')).status, 200)
  const meanwhile = await api.deliver(started(serverCall()))
  t.has(meanwhile, { status: 200, headers: { connection: 'close' } }, 'it serves, and sends clients elsewhere')

  await until('it stops listening', () =>
    api.get('/healthz').then(
      () => false,
      ({ code }) => code === 'ECONNREFUSED',
    ),
  )
  const last = await slow.finish()
  t.equal(last.status, 200, 'a delivery in flight is finished')
  t.strictSame(await exited, { code: 0, signal: null })

  await service.restart()
  t.strictSame(
    (await api.calls()).map(({ key }) => key),
    [last.body.callKey, meanwhile.body.callKey],
  )
})
