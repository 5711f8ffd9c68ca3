import t from 'tap'
import { clientCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, ended, started } from '../../src/simulator/deliveries.ts'
import { hoursLater } from '../fixtures/deployment.ts'
import { startPeer } from '../fixtures/peer.ts'
import { launchService } from '../fixtures/service.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { batchOf, RESULT, startForwarding, statesIn } from './forwarding.ts'

const NOT_FOR_A_MINUTE = { status: 429, headers: { 'retry-after': '60' } }

testOnBothStores(t, 'across a kill -9', async (t, store) => {
  const settings = { ...store.fresh(), UPSTREAM_TIMEOUT: '60s' }
  const { api, service, pending, traffic, misbehave, untilState, stateOf } = await startForwarding(
    t,
    settings,
    launchService,
  )

  t.test('queued results go on, and those in flight are checked first', async (t) => {
    const [waiting, lost, applied] = [await pending(), await pending(), await pending()]
    misbehave(waiting, 'submit', NOT_FOR_A_MINUTE)
    misbehave(lost, 'submit', 'time-out')
    misbehave(applied, 'submit', 'time-out-after-applying')
    await api.submit(batchOf(waiting))
    const cutOff = Promise.allSettled([lost, applied].map((call) => api.submit(batchOf(call))))
    await until('both are in flight', () => traffic(lost) && traffic(applied))
    // By this clock, the Retry-After and the dead process's leases have run out.
    await service.restart(hoursLater(0.05))
    await cutOff
    await Promise.all([untilState(waiting.key, 'delivered'), untilState(lost.key, 'delivered')])
    await untilState(applied.key, 'unconfirmed')
    t.strictSame([waiting, lost, applied].map(traffic), [
      'submit 429, list 200, submit 200',
      'submit -, list 200, submit 200',
      'submit -, list 200',
    ])
  })

  t.test('after an hour a result has failed, which is not the end', async (t) => {
    const [retried, replaced, overtaken, unsure] = [await pending(), await pending(), await pending(), await pending()]
    for (const call of [retried, replaced, overtaken]) misbehave(call, 'submit', NOT_FOR_A_MINUTE)
    misbehave(unsure, 'submit', 'reset-after-applying')
    const calls = [retried, replaced, overtaken, unsure]
    for (const call of calls) await api.submit(batchOf(call))
    await untilState(unsure.key, 'unconfirmed')
    await api.record(ended(overtaken, { status: 'CANCELLED' }))
    await service.restart(hoursLater(1.1))
    for (const call of [retried, replaced, unsure]) await untilState(call.key, 'failed')
    t.equal(traffic(retried), 'submit 429')

    t.equal((await api.post(`/v1/calls/${retried.key}/retry`)).status, 202)
    await untilState(retried.key, 'delivered')
    t.strictSame(statesIn(await api.submit(submissionFor(replaced, { other: 1 }))), [200, 'delivered'])

    // Deliveries are signed by today's clock.
    await service.restart({ NODE_OPTIONS: '' })
    await api.record(completed(unsure, RESULT))
    t.equal(await stateOf(unsure.key), 'delivered')
    t.strictSame([await stateOf(overtaken.key), traffic(overtaken)], ['superseded', 'submit 429'])
  })
})

testOnBothStores(t, 'while an attempt is in flight', async (t, store) => {
  const platform = await during(t, startPeer())
  const settings = { ...store.fresh(), UPSTREAM_URL: `${platform.url}/base/`, UPSTREAM_API_KEY: 'a-platform-key' }
  const service = await during(t, launchService(settings))
  const { api } = service

  async function inFlight(call) {
    const key = await api.record(started(call))
    let accept: () => void
    platform.respond = () =>
      new Promise((reply) => {
        accept = () => reply({ status: 200 })
      })
    const submitting = api.submit(batchOf(call))
    await until('the platform has the request', () => accept)
    return { key, submitting, accept }
  }

  t.test("the platform's 2xx stands, though the call has ended otherwise", async (t) => {
    const call = clientCall()
    const { key, submitting, accept } = await inFlight(call)
    await api.record(ended(call, { status: 'TIMED_OUT' }))
    t.equal((await api.call(key)).submission.state, 'superseded')
    accept()
    t.strictSame(statesIn(await submitting), [200, 'delivered'])
    const { status, anomalies } = await api.call(key)
    t.strictSame([status, anomalies], ['TIMED_OUT', ['unexpected_outcome']])
    t.equal(platform.requests[0].path, '/base/api/v1/llm/submit-client-tool-results')
  })

  t.test('SIGTERM waits for the answer, and records it', async (t) => {
    const { key, submitting, accept } = await inFlight(clientCall())
    const exited = service.stop()
    await until('it is shutting down', () => service.output.includes('shutting down'))
    accept()
    t.strictSame(statesIn(await submitting), [200, 'delivered'])
    t.equal((await exited).code, 0)
    await service.restart()
    t.equal((await api.call(key)).submission.state, 'delivered')
  })
})
