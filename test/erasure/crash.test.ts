import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { hoursLater } from '../fixtures/deployment.ts'
import { launchService } from '../fixtures/service.ts'
import { foundInStore } from '../fixtures/stored-text.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'

const CALLS = 2000

testOnBothStores(t, 'an erasure is finished after kill -9', async (t, store) => {
  const settings = store.fresh()
  const service = await during(t, launchService(settings))
  const { api } = service
  const event = (n) =>
    started(serverCall({ conversationKey: `gone-${n >> 1}`, userId: n % 2 ? 'gone-user' : undefined }))
  for (let first = 0; first < CALLS; first += 250)
    await api.deliver(Array.from({ length: 250 }, (_, n) => event(first + n)))
  await api.deliver({ toolCall: 'gone-text', user: 'gone-user' })
  const kept = await api.record(started(serverCall()))

  const erasing = t.rejects(api.post('/v1/erasures', { userId: 'gone-user' }), 'it is never answered')
  await service.until('it has begun', async () => (await api.stats()).total < CALLS)
  await service.kill()
  await erasing
  // By then the job's lease has run out.
  await service.restart(hoursLater(0.01))
  await service.until('it is finished', () => service.output.includes('finished an erasure that was cut short'))
  t.match(await api.calls(), { length: 1, 0: { key: kept } })
  t.strictSame(await foundInStore(settings, /gone-\w+/), [])
})
