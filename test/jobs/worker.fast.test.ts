import { pino } from 'pino'
import t from 'tap'
import { memoryLimit } from '../../src/config/memory-limit.ts'
import { EXPIRING_JOBS, finish, JOB, newJob, postpone, queueFor } from '../../src/jobs/job.ts'
import { deleteDue } from '../../src/jobs/sweep.ts'
import { Worker } from '../../src/jobs/worker.ts'
import { DAY, HOUR, MINUTE, SECOND } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { openDatabase } from '../store/notes.ts'

const orderFor = (name, details) => ({
  id: `j0${name}`,
  queue: 'work',
  payload: name,
  size: 0,
  expiresAt: null,
  ...details,
})

/** A worker whose jobs run until the test ends them. It serves the queue `work`, and the group `each`. */
function startWorker(t, database, concurrency = 100) {
  const worker = new Worker(database, pino({ enabled: false }))
  const [begun, running] = [[], new Map()]
  const over = Promise.withResolvers()
  const run = async (job) => {
    const ending = Promise.withResolvers()
    begun.push(job)
    running.set(job.payload, ending.resolve)
    const end = await Promise.race([ending.promise, over.promise])
    running.delete(job.payload)
    await database.transact(job.id, (transaction) => end(transaction, job))
  }
  const queue = (name) => ({ names: [name], concurrency, begin: (_transaction, job) => () => run(job) })
  const groups = [{ name: 'each', queueOf: (subject) => queue(queueFor('each', subject)) }]
  worker.start({ queues: [queue('work')], groups, sweeps: [] })
  t.teardown(() => over.resolve(finish) ?? worker.stop())
  return {
    worker,
    begun,
    running,
    untilBegun: (count) =>
      until(`${count} have begun`, () => begun.length >= count && begun.map(({ payload }) => payload)),
    end: (name, how = finish) => running.get(name)(how),
    schedule: (order, delayMs = 0) =>
      database.transact(order.id, (transaction) => worker.schedule(transaction, order, transaction.now + delayMs)),
  }
}

testOnBothStores(t, 'the worker', async (t, store) => {
  const test = (name, body) =>
    t.test(name, async (t) => body(t, await during(t, openDatabase(store.fleeting())), controlClock(t)))
  const put = (database, job) => database.transact(job.id, (transaction) => transaction.put(JOB, job.id, job))
  const untilJob = (database, name, holds) =>
    until(`${name} meets ${holds}`, async () => holds(await database.get(JOB, `j0${name}`)))

  await test('keeps to each queue’s concurrency, oldest first', async (t, database) => {
    const { schedule, untilBegun, end } = startWorker(t, database, 2)
    for (const name of ['a', 'b', 'c', 'd']) await schedule(orderFor(name))
    await schedule(orderFor('other', { queue: queueFor('each', 'naïve: tool') }))
    t.strictSame(await untilBegun(3), ['a', 'b', 'other'])
    end('b')
    t.strictSame(await untilBegun(4), ['a', 'b', 'other', 'c'])
  })

  await test('loads no more text than its budget, yet runs a job that is larger than all of it', async (t, database) => {
    const { schedule, untilBegun, end } = startWorker(t, database)
    for (const name of ['a', 'b']) await schedule(orderFor(name, { size: memoryLimit() }))
    await schedule(orderFor('other', { queue: queueFor('each', 'tool') }))
    t.strictSame(await untilBegun(2), ['a', 'other'])
    end('a')
    t.strictSame(await untilBegun(3), ['a', 'other', 'b'])
  })

  await test('runs a postponed job at its time, and drops one that nobody served', async (t, database, clock) => {
    const { schedule, untilBegun, begun, end } = startWorker(t, database)
    await schedule(orderFor('unserved', { queue: 'gone', expiresAt: Date.now() + MINUTE }))
    await schedule(orderFor('a'))
    await untilBegun(1)
    end('a', (transaction, job) => postpone(transaction, job, transaction.now + HOUR))
    await untilJob(database, 'a', ({ failures }) => failures === 1)
    await schedule(orderFor('b'), MINUTE)
    clock.advance(2 * MINUTE)
    t.strictSame(await untilBegun(2), ['a', 'b'])
    await deleteDue(database, JOB, EXPIRING_JOBS, Date.now())
    t.equal(await database.get(JOB, 'j0unserved'), undefined)
    clock.advance(HOUR)
    await untilBegun(3)
    t.match(begun[2], { payload: 'a', failures: 1, wasInterrupted: false })
  })

  await test('takes over the lease of a process that died, and renews its own', async (t, database, clock) => {
    await put(database, { ...newJob(orderFor('theirs'), Date.now(), Date.now() + 20 * SECOND), lease: 'dead' })
    const { schedule, untilBegun, begun } = startWorker(t, database)
    await schedule(orderFor('ours'))
    t.strictSame(await untilBegun(1), ['ours'])
    clock.advance(MINUTE)
    await untilJob(database, 'ours', ({ dueAt }) => dueAt > Date.now())
    await until('it is taken over', () => clock.advance(SECOND) ?? begun.length > 1)
    t.strictSame(await untilBegun(2), ['ours', 'theirs'])
    t.match(begun, [{ wasInterrupted: false }, { wasInterrupted: true }])
  })

  await test('takes no lease that is being renewed, whatever the clocks say', async (t, database, clock) => {
    const { schedule, untilBegun } = startWorker(t, database)
    const theirs = () => ({ ...newJob(orderFor('theirs'), Date.now() - DAY), lease: 'alive' })
    for (let renewals = 1; renewals <= 4; renewals++) {
      await put(database, theirs())
      await put(database, newJob(orderFor(`ours${renewals}`), Date.now()))
      await untilBegun(renewals)
      clock.advance(5 * SECOND)
    }
    await schedule(orderFor('last'))
    t.strictSame(await untilBegun(5), ['ours1', 'ours2', 'ours3', 'ours4', 'last'])
  })

  await test('reads past the leases that it cannot take yet', async (t, database) => {
    for (let n = 0; n < 300; n++) await put(database, { ...newJob(orderFor(`theirs${n}`), 1), lease: 'dead' })
    await put(database, newJob(orderFor('waiting'), Date.now()))
    t.strictSame(await startWorker(t, database, 1).untilBegun(1), ['waiting'])
  })

  await test('no longer acts on a lease that has run out, though its clock was set back', async (t, database, clock) => {
    const { leases } = new Worker(database, pino({ enabled: false }))
    const now = Date.now()
    const job = await database.transact('j0a', (transaction) => leases.take(transaction, newJob(orderFor('a'), now)))
    await leases.keep([job], async () => {
      t.ok(leases.isInForce(job))
      clock.advance(10 * SECOND)
      clock.set(now)
      t.notOk(leases.isInForce(job))
    })
  })

  await test('finishes what it has in hand when it stops, and begins no more', async (t, database) => {
    const { worker, schedule, untilBegun, end } = startWorker(t, database, 1)
    for (const name of ['a', 'b']) await schedule(orderFor(name))
    await untilBegun(1)
    const stopping = worker.stop()
    end('a')
    await stopping
    t.equal(await database.get(JOB, 'j0a'), undefined)
    t.equal((await database.get(JOB, 'j0b')).lease, null)
  })

  await test('after a clock was ahead, gives jobs the delays that they had', async (t, database, clock) => {
    const { schedule, untilBegun } = startWorker(t, database)
    const now = Date.now()
    await schedule(orderFor('sound'), 400 * DAY)
    clock.set(now + 365 * DAY)
    await schedule(orderFor('soon', { expiresAt: Date.now() + DAY }), MINUTE)
    await schedule(orderFor('later', { queue: queueFor('each', 'tool') }), HOUR)
    clock.set(now)
    for (const name of ['soon', 'later']) await untilJob(database, name, ({ dueAt }) => dueAt < now + DAY)
    t.ok((await database.get(JOB, 'j0soon')).expiresAt < now + 2 * DAY)
    clock.advance(2 * MINUTE)
    t.strictSame(await untilBegun(1), ['soon'])
    clock.advance(HOUR)
    t.strictSame(await untilBegun(2), ['soon', 'later'])
    t.ok((await database.get(JOB, 'j0sound')).dueAt >= now + 400 * DAY)
  })

  await test('corrects what another clock dated: at its start, and from time to time', async (t, database, clock) => {
    const ahead = Date.now() + 365 * DAY
    await put(database, newJob(orderFor('queued'), ahead))
    await put(database, { ...newJob(orderFor('leased'), ahead, ahead + 20 * SECOND), lease: 'dead' })
    const { untilBegun, begun } = startWorker(t, database)
    t.strictSame(await untilBegun(1), ['queued'])
    await untilJob(database, 'leased', ({ dueAt }) => dueAt < ahead)
    await put(database, newJob(orderFor('unseen'), ahead))
    await until('it is found', async () => clock.advance(MINUTE) ?? (await database.get(JOB, 'j0unseen')).lease)
    await until('it is taken over', () => clock.advance(SECOND) ?? begun.length > 2)
    t.strictSame((await untilBegun(3)).sort(), ['leased', 'queued', 'unseen'])
  })

  await test('runs a job once, though the clock jumps past its lease and back', async (t, database, clock) => {
    const { schedule, untilBegun, end } = startWorker(t, database)
    const now = Date.now()
    await schedule(orderFor('a'))
    await untilBegun(1)
    clock.set(now + DAY)
    await untilJob(database, 'a', ({ dueAt }) => dueAt > now + DAY)
    clock.set(now)
    await untilJob(database, 'a', ({ dueAt }) => dueAt < now + DAY)
    end('a')
    await untilJob(database, 'a', (job) => !job)
    t.strictSame(await untilBegun(1), ['a'])
  })
})
