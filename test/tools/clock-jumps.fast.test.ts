import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { DAY, HOUR, MINUTE, SECOND } from '../../src/support/units.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { stage } from '../gateway/stage.ts'

t.test('a clock that jumps ahead deletes nothing and gives up nothing, until it has stood for an hour', async (t) => {
  const inbox = await during(
    t,
    startPeer(() => ({ status: 503 })),
  )
  const { clock, platform, service, api } = await stage(t, { NOTIFY_URL: inbox.url })
  const [refund, photo] = ['refund', 'take_photo'].map((name) => clientCall({ name }))
  void platform.awaitResult(photo)
  platform.misbehave({ status: 429 }, { on: 'submit' })
  const keys = []
  for (const event of [completed(serverCall()), started(refund), started(photo)]) keys.push(await api.record(event))
  const [ended, held, queued] = keys
  await api.submit(submissionFor(photo, { taken: true }))

  clock.set(Date.now() + 10 * DAY)
  const [{ submission }, notified] = [await api.call(queued), inbox.requests.length]
  await api.untilCall(queued, (call) => call.submission.attempts > submission.attempts + 1)
  await until('the notification is retried', () => inbox.requests.length > notified + 1)
  await service.sweep()
  t.match(await Promise.all(keys.map((key) => api.call(key))), [
    { status: 'COMPLETED' },
    { execution: { state: 'held' } },
    { submission: { state: 'queued' } },
  ])
  t.match(await api.post(`/v1/calls/${held}/decision`, { approve: true }), { status: 409 }, 'the jump may be right')

  clock.advance(HOUR)
  await service.sweep()
  t.match(await api.get(`/v1/calls/${ended}`), { status: 404 })
})

t.test('a listing that a false clock dated does not make a call run again', async (t) => {
  const { clock, platform, api, message, after, settled, ran } = await stage(t)
  const call = clientCall()
  const now = Date.now()
  await message(call)
  clock.set(now + MINUTE)
  await settled(call)
  clock.set(now)
  platform.misbehave({ status: 403 }, { on: 'submit' })
  platform.misbehave('fail', { on: 'list' })
  void platform.awaitResult(call)
  await api.untilCall(await api.record(started(call)), ({ submission }) => submission?.state === 'rejected')
  clock.set(now + MINUTE)
  platform.recover()
  await after(6 * SECOND, call)
  t.strictSame([ran().length, (await api.calls()).length], [1, 1])
})

for (const [how, atMessage, afterwards] of [
  ['jumps ahead', 0, DAY],
  ['was ahead', DAY, 0],
  ['was behind', -DAY, 0],
])
  t.test(`a watch keeps its time when the clock ${how}`, async (t) => {
    const { clock, platform, message, after, jobOf, ran } = await stage(t)
    const [call, now] = [clientCall(), Date.now()]
    clock.set(now + atMessage)
    await message(call)
    clock.set(now + afterwards)
    await until('it is due soon', async () => ((await jobOf(call))?.dueAt ?? 0) < Date.now() + MINUTE)
    await after(6 * SECOND, call)
    void platform.awaitResult(call)
    await after(6 * SECOND, call)
    t.equal(ran().length, 1)
    await after(20 * MINUTE, call)
    t.equal(await jobOf(call), undefined)
  })
