import t from 'tap'
import { lanesOf } from '../../chaos/lanes.ts'
import { Random } from '../../chaos/random.ts'
import { launchService } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'

t.test('a kill does not cover up a replica that ended by itself', async (t) => {
  const replica = await during(t, launchService())
  await replica.kill()
  const random = new Random('any')
  const [onReplicas] = lanesOf({ store: { faults: [] }, replicas: new Map([['replica-1', replica]]) })
  const kill = onReplicas(random).find(({ isCrash }) => isCrash)
  await t.rejects(kill.inflict(random), /replica-1 had already ended/)
})
