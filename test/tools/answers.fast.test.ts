import t from 'tap'
import { submissionFor } from '../../src/simulator/calls.ts'
import { freePort } from '../fixtures/free-port.ts'
import { verify } from '../fixtures/observe.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { serve } from '../support/outgoing/peers.ts'
import { scrape } from '../telemetry/scrape.ts'
import { DONE, MAY_HAVE_RUN, startRunning } from './running.ts'

const FAILED = { 'toolhook-outcome': 'failed' }
const HTML = { 'content-type': 'text/html; charset=utf-8' }
const EMPTY = undefined
const AGAIN = 'runs again'
const redirect = (status, location) => ({ status, headers: { location } })

/** The handler's first answer, and what the platform gets for a plain tool and for an idempotent one. */
const FAILURES = [
  [{ status: 429 }, AGAIN, AGAIN],
  [{ status: 503, headers: { 'retry-after': '0' } }, AGAIN, AGAIN],
  [{ status: 503, headers: { 'retry-after': '121' } }, EMPTY, EMPTY],
  [{ status: 500, body: { some: 'object' } }, EMPTY, AGAIN],
  [{ status: 502 }, MAY_HAVE_RUN, AGAIN],
  [{ status: 503, body: 'upstream connect error or disconnect/reset before headers' }, MAY_HAVE_RUN, AGAIN],
  [{ status: 503, headers: { 'retry-after': 'soon' } }, MAY_HAVE_RUN, AGAIN],
  [{ status: 504 }, MAY_HAVE_RUN, AGAIN],
  ['reset', MAY_HAVE_RUN, AGAIN],
  [{ status: 200, headers: { 'content-length': '99', connection: 'close' }, body: {} }, MAY_HAVE_RUN, AGAIN],
  [{ status: 403, headers: HTML, body: '<h1>Blocked by policy' }, EMPTY, EMPTY],
  [{ status: 408 }, EMPTY, EMPTY],
  [{ status: 200, headers: HTML, body: '<form action="/login">' }, EMPTY, EMPTY],
  [redirect(302, '/elsewhere'), EMPTY, EMPTY],
]

testOnBothStores(t, "a handler's answer", async (t, store) => {
  const latePort = await freePort()
  const latin1 = await serve(t, (_, response) => response.end(Buffer.from('größe', 'latin1')))
  const { here, there, replicas, respond, start, run, logs } = await startRunning(
    t,
    { ...store.fleeting(), MAX_BODY_BYTES: '64kB' },
    {
      named: { url: '/named' },
      late: { url: `http://127.0.0.1:${latePort}` },
      latin1: { url: latin1.url },
      again: { idempotent: true },
      hasty: { timeout: '2s' },
      hasty_again: { timeout: '2s', idempotent: true },
      '*': { url: '/any' },
    },
  )
  t.jobs = 4

  t.test('follows one signed request, and is forwarded', async (t) => {
    const { call, key, requests, upstream, shown } = await run([], { name: 'named' })
    const [request, ...repeats] = requests()
    t.strictSame([request.path, request.headers.traceparent, repeats], ['/named', undefined, []])
    t.match(verify(request), {
      call: { key, toolName: 'named', argumentsJson: call.argumentsJson },
      callback: { path: `/v1/calls/${key}/result`, token: String },
    })
    t.match(upstream()[0], { body: submissionFor(call, DONE.body), headers: { 'x-on-behalf-of': call.userId } })
    const attempts = [{ at: /Z$/, durationMs: Number, status: 200, detail: null }]
    t.match((await shown()).execution, { state: 'succeeded', reason: null, attempts, decideBy: null, decision: null })
  })

  t.test('is never recorded as a failure when it is a success', async (t) => {
    for (const [status, body, resultJson, headers] of [
      [201, '{"n":12345678901234567890,"2":[]}', '{"n":12345678901234567890,"2":[]}'],
      [200, '\uFEFF{"a":1}\r\n', '{"a":1}'],
      [200, '{"error":"only data"}', '{"error":"only data"}'],
      [200, '{"flask":"json.dumps"}', '{"flask":"json.dumps"}', HTML],
      [200, '{}', '{"result":{}}'],
      [200, '[]', '{"result":[]}'],
      [200, '"text"', '{"result":"text"}'],
      [200, 'false', '{"result":false}'],
      [200, 'null', '{"result":null}'],
      [200, 'Größe "L"\n', '{"result":"Größe \\"L\\"\\n"}', { 'content-type': 'text/plain' }],
      [200, '', '{"result":null}'],
      [204, '', '{"result":null}'],
    ]) {
      const { submits, shown } = await run([{ status, body, headers }])
      t.match(submits()[0].text, `"resultJson":${resultJson}}`, `${status} ${body.trim()}`)
      t.match(await shown(), { execution: { state: 'succeeded' }, submission: { expectedStatus: 'COMPLETED' } })
    }
  })

  t.test('that is marked as failed is sent, for the model to read', async (t) => {
    for (const [answer, told] of [
      [{ status: 200, headers: FAILED, body: { error: 'too old' } }, { error: 'too old' }],
      [{ status: 200, headers: { ...HTML, 'Toolhook-Outcome': 'Failed' }, body: 'too old' }, { result: 'too old' }],
      [{ status: 202, headers: FAILED }, EMPTY],
    ]) {
      const { taken, shown, requests } = await run([answer], { name: 'again' })
      t.strictSame([taken(), (await shown()).execution.state, requests().length], [[told], 'failed', 1])
    }
  })

  async function check(t, name, answer, expected) {
    const { taken, shown, requests } = await run([answer], { name })
    const { state, reason, attempts } = (await shown()).execution
    const ids = requests().map(({ headers }) => headers['webhook-id'])
    const times = expected === AGAIN ? 2 : 1
    t.strictSame([ids.length, attempts.length, new Set(ids).size], [times, times, 1], name)
    if (expected === AGAIN) t.strictSame([state, taken()], ['succeeded', [DONE.body]])
    else t.strictSame([state, /may have run/.test(reason)], ['failed', expected === MAY_HAVE_RUN])
    if (expected === MAY_HAVE_RUN) t.match(taken(), [MAY_HAVE_RUN])
    if (expected === EMPTY) t.strictSame(taken(), [EMPTY])
  }

  for (const [answer, plain, idempotent] of FAILURES)
    t.test(JSON.stringify(answer), (t) =>
      Promise.all([check(t, 'once', answer, plain), check(t, 'again', answer, idempotent)]),
    )
  t.test('none in time', (t) =>
    Promise.all([check(t, 'hasty', 'hang', MAY_HAVE_RUN), check(t, 'hasty_again', 'hang', AGAIN)]),
  )

  t.test('that cannot be used fails, and says that the tool ran', async (t) => {
    for (const [answer, name, reason] of [
      [{ status: 200, body: { text: 'x'.repeat(70_000) } }, 'again', /tool ran.*larger than MAX_BODY_BYTES/],
      [{ status: 200, body: `${'['.repeat(200)}${']'.repeat(200)}` }, 'again', /tool ran.*128 levels/],
      [{ ...DONE, headers: { 'content-encoding': 'gzip' } }, 'again', /tool ran.*wrongly compressed/],
      [DONE, 'latin1', /tool ran.*not UTF-8/],
    ]) {
      const { taken, shown } = await run([answer], { name })
      t.match(await shown(), { execution: { state: 'failed', reason }, submission: { error: { message: reason } } })
      t.strictSame(taken(), [EMPTY])
    }
  })

  t.test('of 307 or 308 to its own origin is followed, three times at most', async (t) => {
    const hops = [redirect(307, '/tools/'), redirect(308, 'v2?a=1'), redirect(307, '/last')]
    const followed = await run(hops)
    t.strictSame(
      followed.requests().map(({ path }) => path),
      ['/any', '/tools/', '/tools/v2?a=1', '/last'],
    )
    t.strictSame([followed.taken(), verify(followed.requests()[3]).call.key], [[DONE.body], followed.key])
    const looping = await run([...hops, redirect(307, '/more')])
    t.strictSame([looping.requests().length, looping.taken()], [4, [EMPTY]])
    t.match((await looping.shown()).execution.reason, /307, a redirect that is not followed/)
    const elsewhere = await during(t, startPeer())
    t.strictSame([(await run([redirect(307, elsewhere.url)])).taken(), elsewhere.requests], [[EMPTY], []])
  })

  t.test('is asked for again after Retry-After, and once the handler can be reached', async (t) => {
    const refused = await start([], { name: 'late' })
    const [first, second] = (await run([{ status: 429, headers: { 'retry-after': '1' } }])).requests()
    t.ok(second.receivedAt - first.receivedAt >= 1000)
    t.match((await refused.execution('queued', 1)).attempts[0], { status: null, detail: 'ECONNREFUSED' })
    t.strictSame(refused.submits(), [])
    await during(t, startPeer(respond, latePort))
    t.strictSame((await refused.submission('delivered')).resultJson, DONE.body)
  })

  t.test('that the platform refuses is followed by an empty one', async (t) => {
    for (const status of [400, 413, 422, 403]) {
      const answer = Promise.withResolvers()
      const { misbehave, submission, taken, shown, requests } = await start([answer.promise])
      misbehave('submit', { status, body: 'not this one' })
      answer.resolve(DONE)
      t.match((await submission(status === 403 ? 'rejected' : 'delivered')).lastError, 'not this one')
      const { state, reason } = (await shown()).execution
      if (status === 403) t.strictSame([taken(), state], [[], 'succeeded'])
      else
        t.strictSame(
          [taken(), state, reason],
          [[EMPTY], 'failed', `the tool ran, but the platform refused its result with ${status}`],
        )
      t.equal(requests().length, 1)
    }
  })

  t.test('that fails is told once, and its words stay on the call', async (t) => {
    const stream = await during(t, there.stream({ toolName: 'broken' }))
    const words = `a private cause ${'🙂'.repeat(1000)}`
    const { key, shown } = await run([{ status: 429 }, { status: 422, body: words }], { name: 'broken' })
    const { reason, attempts } = (await shown()).execution
    t.strictSame([reason, attempts[1].detail], ['the tool handler answered 422', [...words].slice(0, 1000).join('')])
    await stream.waitFor('result.delivered', key)
    t.strictSame(
      stream.events.filter(({ data }) => data?.call).map(({ event }) => event),
      ['call.started', 'tool.failed', 'result.delivered'],
    )
    t.match(await here.calls({ execution: 'failed', toolName: 'broken' }), [{ key }])
    const counts = await Promise.all(
      replicas.map(async ({ api }) => (await scrape(api))['tool_runs_total{state="failed",tool="broken"}'] ?? 0),
    )
    t.equal(
      counts.reduce((a, b) => a + b),
      1,
    )
    const { problems } = await until('it is a problem', () =>
      here.read('/v1/problems').then((read) => read.problems.length > 0 && read),
    )
    t.match(problems, [{ code: 'tools_failing' }])
    t.ok(logs().some((line) => line.key === key && line.state === 'failed'))
    t.notMatch(JSON.stringify([logs(), problems]), 'private')
  })
})
