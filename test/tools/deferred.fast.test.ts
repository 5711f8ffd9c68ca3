import t from 'tap'
import { submissionFor } from '../../src/simulator/calls.ts'
import { ended } from '../../src/simulator/deliveries.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'
import { bearer, DEFERRED, DONE, MAY_HAVE_RUN, startRunning } from './running.ts'

const LATER = { refunded: true }
const FAILED = { 'toolhook-outcome': 'failed' }

testOnBothStores(t, 'a deferred run', async (t, store) => {
  const { here, there, start, run, restart, logs } = await startRunning(t, store.fresh(), { '*': {} })
  const callBack = ({ path, token }, body?, headers?) =>
    there.send('POST', path, body, { ...bearer(token), ...headers })

  async function deferred() {
    const running = await start([{ ...DEFERRED, body: { job: 7 } }])
    await running.execution('deferred')
    return { ...running, callback: running.requests()[0].body.callback }
  }

  await t.test('sends nothing until its callback, which settles it', async (t) => {
    for (const [body, headers, state, told] of [
      [LATER, {}, 'succeeded', LATER],
      [undefined, {}, 'succeeded', { result: null }],
      [{ error: 'no' }, FAILED, 'failed', { error: 'no' }],
      [undefined, FAILED, 'failed', undefined],
    ]) {
      const { callback, submits, shown, taken } = await deferred()
      t.strictSame([submits(), (await shown()).submission], [[], null])
      for (const _ of ['once', 'again'])
        t.match(await callBack(callback, body, headers), { status: 200, body: { results: [{ state: 'delivered' }] } })
      refused(t, await callBack(callback, { another: true }), 410, 'already_submitted')
      t.strictSame([(await shown()).execution.state, taken(), submits().length], [state, [told], 1])
    }
  })

  await t.test("may be settled by the platform's route, or by its end", async (t) => {
    const [answered, emptied, over] = [await deferred(), await deferred(), await deferred()]
    await here.submit(submissionFor(answered.call, LATER))
    await here.submit(submissionFor(emptied.call))
    await here.record(ended(over.call, { status: 'TIMED_OUT' }))
    t.equal((await answered.shown()).execution.state, 'succeeded')
    t.match((await emptied.shown()).execution, { state: 'failed', reason: 'empty' })
    t.match((await over.shown()).execution, { state: 'abandoned', reason: /TIMED_OUT first; the tool may have run/ })
    refused(t, await callBack(over.callback, LATER), 410, 'call_finished')
  })

  await t.test('has a token that opens its own path alone, and that is shown nowhere', async (t) => {
    const [{ callback, key }, other] = [await deferred(), await deferred()]
    refused(t, await callBack({ ...other.callback, token: callback.token }, LATER), 401, 'unauthorized')
    refused(t, await here.send('GET', `/v1/calls/${key}`, undefined, bearer(callback.token)), 401, 'unauthorized')
    t.notMatch((await here.get(`/v1/calls/${key}`)).text + JSON.stringify(logs()), callback.token)
  })

  await t.test('keeps the first result, when its callback comes before any answer', async (t) => {
    for (const answer of [DEFERRED, DONE, { status: 429 }, 'reset']) {
      const { execution, taken, requests } = await start([
        ({ callback }) => callBack(callback, LATER).then(() => answer),
      ])
      await execution('succeeded', 1)
      t.strictSame([taken(), requests().length], [[LATER], 1], JSON.stringify(answer))
    }
  })

  await t.test('is too late once the model has been told that it may have run', async (t) => {
    const { requests, taken } = await run(['reset'])
    refused(t, await callBack(requests()[0].body.callback, LATER), 410, 'already_submitted')
    t.match(taken(), [MAY_HAVE_RUN])
  })

  await t.test('outlasts a restart, and a rotation for as long as the old WEBHOOK_SECRET is listed', async (t) => {
    const [first, second] = [await deferred(), await deferred()]
    const next = `whsec_${btoa('the secret after the rotation')}`
    await restart({ WEBHOOK_SECRET: `${next},${CREDENTIALS.WEBHOOK_SECRET}` })
    const third = await deferred()
    t.equal((await callBack(first.callback, LATER)).status, 200)
    await restart({ WEBHOOK_SECRET: next })
    refused(t, await callBack(second.callback, LATER), 401, 'unauthorized')
    t.equal((await callBack(third.callback, LATER)).status, 200)
    t.equal((await here.post(second.callback.path, LATER)).status, 200, 'API_TOKEN still opens it')
  })
})
