import t from 'tap'
import { checkBackup } from '../../src/backup/restore.ts'
import { CALL } from '../../src/calls/kind.ts'
import { Migrator } from '../../src/migrations/migrator.ts'
import { beginMigration } from '../../src/migrations/progress.ts'
import { serverCall } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { idOf } from '../../src/store/ids.ts'
import { downloadBackup } from '../backup/fixtures.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { controlClock } from '../fixtures/clock.ts'
import { deployInProcess, InProcessService } from '../fixtures/in-process.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { logged, newEvent } from '../store/outage.ts'
import { AT_WORK, assertWhole, redisFor } from './recordings.ts'

testOnBothStores(t, 'events are taken while a migration runs, and a backup waits for it', async (t, store) => {
  const { here, there, replicas, restart } = await deployInProcess(t, store.fresh())
  const calls = Array.from({ length: 300 }, () => serverCall())
  const keys = await Promise.all(calls.map((call) => here.record(started(call))))
  const { database } = replicas[0].app
  await Promise.all(
    keys.map(idOf).map((id) =>
      database.transact(id, (transaction) => {
        const call = transaction.guess(CALL, id)
        if (call) transaction.put(CALL, id, { ...call, format: 1 })
      }),
    ),
  )
  await beginMigration(database, 1)
  const { sweep } = Migrator.prototype
  let passes = 1
  t.capture(Migrator.prototype, 'sweep', async function () {
    return passes-- > 0 && sweep.call(this)
  })
  await restart()

  let hasBackup = false
  const backup = downloadBackup(replicas.at(-1)).finally(() => (hasBackup = true))
  for (const n of [0, 299]) t.equal(await there.record(completed(calls[n])), keys[n])
  keys.push(await here.record(newEvent()))
  t.equal((await here.calls()).length, keys.length)
  t.notOk(hasBackup)

  passes = Number.POSITIVE_INFINITY
  await Promise.all(replicas.map((replica) => replica.sweep()))
  await t.resolves(checkBackup([await backup]))
  const formats = await Promise.all(keys.map(async (key) => (await replicas[0].app.calls.find(key)).format))
  t.strictSame(new Set(formats), new Set([2]))
  t.match(await here.stats(), { total: keys.length, byStatus: { COMPLETED: 2 } })
})

testWithRedis(t, 'a start on format 1 waits while Redis takes no writes', async (t) => {
  const { nodes, load } = await redisFor(t, 'redis')
  const recording = await load(AT_WORK)
  controlClock(t).set(recording.recordedAt)
  await nodes[0].command('CONFIG', 'SET', 'min-replicas-to-write', 1)
  const service = await during(t, new InProcessService({ ...CREDENTIALS, ...recording.settings }))
  const starting = service.start()
  await until('it says why', () => logged(service, /NOREPLICAS/).length)
  await nodes[0].command('CONFIG', 'SET', 'min-replicas-to-write', 0)
  await starting
  await assertWhole(t, service, recording)
})
