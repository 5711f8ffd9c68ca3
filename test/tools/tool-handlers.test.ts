import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { deploy, inSeconds } from '../fixtures/deployment.ts'
import { freePort } from '../fixtures/free-port.ts'
import { verify } from '../fixtures/observe.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'

const DONE = { status: 200, body: { done: true } }
const CONCURRENCY = 2

function gate() {
  let open = () => {}
  const opened = new Promise((resolve) => {
    open = () => resolve(DONE)
  })
  return { opened, open }
}

testOnBothStores(t, 'tool handlers', async (t, store) => {
  const platform = await during(t, Platform.start())
  /** How to answer each call, in turn, by its id. */
  const scripts = new Map()
  const respond = ({ body }) => scripts.get(body.call.toolCallId)?.shift() ?? DONE
  const handler = await during(t, startPeer(respond))
  const latePort = await freePort()
  const { here, there, replicas, restart } = await deploy(t, {
    ...store.fresh(),
    ...platform.settings,
    TOOL_HANDLERS: `named=${handler.url}/named, late=http://127.0.0.1:${latePort}, *=${handler.url}/any`,
    TOOL_CONCURRENCY: String(CONCURRENCY),
    TOOL_TIMEOUT: '10m',
    MAX_BODY_BYTES: '64kB',
  })
  const requestsFor = ({ id }) => handler.requests.filter(({ body }) => body.call.toolCallId === id)
  const submitsFor = ({ id }) =>
    platform.requests.filter(({ endpoint, text }) => endpoint === 'submit' && text.includes(id))
  const called = (call) => until(`${call.id} reaches its handler`, () => requestsFor(call)[0])

  async function start(answers = [], call = clientCall(), at = new Date()) {
    scripts.set(call.id, answers)
    platform.awaitResult(call)
    const delivery = started(call, at)
    const [key] = await Promise.all([here.record(delivery), there.record(delivery)])
    const delivered = () => here.untilCall(key, ({ submission }) => submission?.state === 'delivered')
    return { call, key, delivered }
  }

  async function run(answers, call) {
    const running = await start(answers, call)
    return { ...running, ...(await running.delivered()) }
  }

  await t.test('run a tool once, signed, and forward its answer', async (t) => {
    const { call, key } = await run([], clientCall({ name: 'named' }))
    const [request, ...repeats] = requestsFor(call)
    t.equal(request.path, '/named')
    t.match(verify(request), { call: { key, toolName: 'named', argumentsJson: call.argumentsJson } })
    t.same(repeats, [])
    t.strictSame(
      submitsFor(call).map(({ body, headers }) => [body, headers['x-on-behalf-of']]),
      [[submissionFor(call, DONE.body), call.userId]],
    )
    t.equal(requestsFor((await run()).call)[0].path, '/any')
  })

  await t.test('never record a success as a failure', async (t) => {
    for (const [status, body, resultJson] of [
      [201, '{"n":12345678901234567890,"2":[]}', '{"n":12345678901234567890,"2":[]}'],
      [200, '\uFEFF{"a":1}\r\n', '{"a":1}'],
      [200, '{}', '{"result":{}}'],
      [200, '[]', '{"result":[]}'],
      [200, '"text"', '{"result":"text"}'],
      [200, 'false', '{"result":false}'],
      [200, 'null', '{"result":null}'],
      [200, '', '{"result":null}'],
      [204, '', '{"result":null}'],
    ]) {
      const { call, submission } = await run([{ status, body }])
      t.match(submitsFor(call)[0].text, `"resultJson":${resultJson}}`, `${status} ${body.trim()}`)
      t.equal(submission.expectedStatus, 'COMPLETED')
    }
  })

  async function failsWith(t, answer, reason) {
    const { call, submission } = await run([answer])
    t.strictSame(submitsFor(call)[0].body.results, [{ toolCallId: call.id, toolName: call.name }])
    t.match(submission, { expectedStatus: 'FAILED', error: { message: reason } }, String(reason))
    t.equal(requestsFor(call).length, 1)
  }

  await t.test('fail on anything else, keep the reason, and do not run the tool again', async (t) => {
    await failsWith(t, { status: 500, body: { some: 'object' } }, /500/)
    await failsWith(t, { status: 408 }, /408/)
    await failsWith(t, { status: 307, headers: { location: `${handler.url}/elsewhere` } }, /307/)
    await failsWith(t, 'reset', /ECONNRESET/)
    await failsWith(t, { status: 200, body: 'OK' }, /not JSON/)
    await failsWith(t, { status: 200, body: { text: 'x'.repeat(70_000) } }, /larger than MAX_BODY_BYTES/)
    await failsWith(t, { status: 503, headers: { 'retry-after': '121' } }, /503/)
  })

  await t.test('try again, under one id, while the tool cannot have run', async (t) => {
    const refused = await start([], clientCall({ name: 'late' }))
    const { call, submission } = await run([{ status: 503 }, { status: 429, headers: { 'retry-after': '1' } }])
    const requests = requestsFor(call)
    t.same(submission.resultJson, DONE.body)
    t.equal(new Set(requests.map(({ headers }) => headers['webhook-id'])).size, 1)
    t.ok(requests[2].receivedAt - requests[1].receivedAt >= 1000, 'after Retry-After')

    t.same(submitsFor(refused.call), [], 'a refused connection sends the platform nothing')
    await during(t, startPeer(respond, latePort))
    t.same((await refused.delivered()).submission.resultJson, DONE.body)
  })

  await t.test('leave alone what is not theirs to run', async (t) => {
    const before = handler.requests.length
    const [finished, answered, awaiting] = [clientCall(), clientCall(), clientCall()]
    await here.record(completed(finished))
    platform.awaitResult(answered)
    await here.submit(submissionFor(answered, { by: 'the client' }))
    await here.record(approvalRequired(awaiting, inSeconds(600)))
    for (const call of [finished, answered, awaiting, serverCall(), clientCall({ conversationKey: undefined })])
      await here.record(started(call))
    await here.record(started(clientCall(), inSeconds(-301)))
    const recent = await start([], clientCall(), inSeconds(-200))
    await recent.delivered()
    t.same(handler.requests.slice(before), [await called(recent.call)])
  })

  await t.test('bound the requests to each handler, and cancel those whose call ends', async (t) => {
    const limit = CONCURRENCY * replicas.length
    const hanging = await Promise.all(Array.from({ length: limit }, () => start(['hang'])))
    await Promise.all(hanging.map(({ call }) => called(call)))
    const [abandoned, next] = [await start(), await start()]
    await run([], clientCall({ name: 'named' }))
    t.same([...requestsFor(abandoned.call), ...requestsFor(next.call)], [], 'another handler is not held up')

    for (const { call } of [abandoned, ...hanging]) await there.record(ended(call, { status: 'CANCELLED' }))
    await next.delivered()
    t.same(requestsFor(abandoned.call), [], 'a call that ended in the queue is not run')
    for (const { key } of hanging) t.match(await here.call(key), { status: 'CANCELLED', submission: null })
  })

  await t.test("yield to a client's own result", async (t) => {
    const { opened, open } = gate()
    const { call, key } = await start([opened])
    await called(call)
    await there.submit(submissionFor(call, { by: 'the client' }))
    open()
    await run()
    t.same((await here.call(key)).submission.resultJson, { by: 'the client' })
    t.equal(submitsFor(call).length, 1)
  })

  await t.test('finish during a shutdown, and keep the answer through an outage of the platform', async (t) => {
    const { opened, open } = gate()
    const { call, delivered } = await start([opened])
    await called(call)
    platform.misbehave('fail')
    const exits = Promise.all(replicas.map((replica) => replica.stop()))
    await until('all are stopping', () => replicas.every(({ stdout }) => stdout.includes('shutting down')))
    open()
    for (const exit of await exits) t.match(exit, { code: 0 })
    await restart({ TOOL_TIMEOUT: '1s', TOOL_HANDLERS: `lookup_order=${handler.url}` })
    await until('the platform fails', () => submitsFor(call).length > 0)
    platform.recover()
    t.same((await delivered()).submission.resultJson, DONE.body)
    t.equal(requestsFor(call).length, 1)
  })

  await t.test('fail after TOOL_TIMEOUT, and leave a tool without a handler to its client', async (t) => {
    const { call, key } = await start([], clientCall({ name: 'unhandled' }))
    await failsWith(t, 'hang', /no answer in 1000 ms/)
    t.same(requestsFor(call), [])
    t.equal((await here.call(key)).submission, null)
  })
})
