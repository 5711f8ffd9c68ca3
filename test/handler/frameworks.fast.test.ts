// The kit behind the real service, mounted as docs/handler-kit.md says.
import { once } from 'node:events'
import { getRequestListener } from '@hono/node-server'
import express from 'express'
import Fastify from 'fastify'
import { Hono } from 'hono'
import { cloneRawRequest } from 'hono/request'
import t from 'tap'
import { Type } from 'typebox'
import { createHandler, DEFERRED, sendResult, ToolError } from '../../src/handler/index.ts'
import { ended } from '../../src/simulator/deliveries.ts'
import { MIB } from '../../src/support/units.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { startRunning } from '../tools/running.ts'
import { CALLBACK, listen, SECRET, toolOf } from './fixtures.ts'

const [runs, errors] = [new Map(), []]
const tools = Object.entries({
  echo: (args) => args,
  refuse: () => Promise.reject(new ToolError('Past 30 days')),
  crash: () => Promise.reject(new Error('crashed')),
  later: () => DEFERRED,
  wait: (_args, { signal }) => once(signal, 'abort').then(() => signal.throwIfAborted()),
}).map(([name, act]) => {
  const run = (args, context) => {
    runs.set(context.call.key, context)
    return act(args, context)
  }
  return toolOf(name, run, Type.Object({ order: Type.String() }))
})
const handler = createHandler({ secret: SECRET, tools, maxBodyBytes: MIB, onError: (error) => errors.push(error) })

async function onFastify(prepare) {
  const app = Fastify().register(async (scope) => {
    prepare(scope)
    scope.post('/', (request, reply) => handler.node(request.raw, reply.hijack().raw))
  })
  await app.ready()
  return app.routing
}

function leaveBodyUnread(scope) {
  scope.removeAllContentTypeParsers()
  scope.addContentTypeParser('*', (_request, _body, done) => done(null))
}

const onHono = (route) => getRequestListener(new Hono().post('/', route).fetch, { overrideGlobalObjects: false })
const afterJson = (route) => (c) => c.req.json().then(() => route(c))
const anyBody = { type: '*/*', limit: '10mb' }
const keepBytes = (request, _response, rawBody) => Object.assign(request, { rawBody })

const WORKING = {
  'node:http': handler.node,
  Express: express().post('/', handler.node).use(express.json()),
  'Express, after raw()': express().use(express.raw(anyBody), handler.node),
  'Express, after text()': express().use(express.text(anyBody), handler.node),
  'Express, after a json() that keeps rawBody': express().use(
    express.json({ ...anyBody, verify: keepBytes }),
    handler.node,
  ),
  'Express, after a parser of another type': express().use(express.urlencoded(), handler.node),
  Fastify: await onFastify(leaveBodyUnread),
  Hono: onHono((c) => handler.fetch(c.req.raw)),
  'Hono, with a clone after json()': onHono(afterJson(async (c) => handler.fetch(await cloneRawRequest(c.req)))),
}
const ADVISED = {
  'Express, after json()': [express().use(express.json(), handler.node), /before express.json\(\)/],
  'Fastify, after its own parser': [await onFastify(() => {}), /In Fastify, give it a plugin of its own/],
  'Hono, after json()': [onHono(afterJson((c) => handler.fetch(c.req.raw))), /before the middleware that reads/],
}

let mounted = handler.node
const url = await listen(t, (request, response) => mounted(request, response))
const { here, replicas, start, run } = await startRunning(t, {}, { '*': { url } })
const toolhookUrl = await replicas[0].listen()
const named = (name, order = 'A-17') => ({ name, argumentsJson: { order } })

async function deferred() {
  const running = await start([], named('later'))
  await running.execution('deferred')
  return { ...running, options: { url: toolhookUrl, callback: runs.get(running.key).callback } }
}

for (const [name, listener] of Object.entries(WORKING))
  t.test(name, async (t) => {
    mounted = listener
    const order = '東京'.repeat(50_000)
    t.ok((await run([], named('echo', order))).taken()[0].order === order, 'a result')
    t.strictSame((await run([], named('refuse'))).taken(), [{ error: 'Past 30 days' }])
    t.match((await run([], named('echo', 17))).taken(), [{ error: /order: must be string/ }])
    t.strictSame((await run([], named('crash'))).taken(), [undefined])

    const large = await run([], named('echo', 'x'.repeat(3 * MIB)))
    t.match(await large.execution('failed'), { reason: /answered 413$/, attempts: [{ detail: /maxBodyBytes/ }] })

    const later = await deferred()
    t.equal(await sendResult({ shipped: true }, later.options), true)
    t.strictSame([later.taken(), runs.get(later.key).signal.aborted], [[{ shipped: true }], false])

    const waiting = await start([], named('wait'))
    const { signal } = await until('the tool runs', () => runs.get(waiting.key))
    t.notOk(signal.aborted)
    await here.record(ended(waiting.call, { status: 'CANCELLED' }))
    await until('its signal aborts', () => signal.aborted)
    t.strictSame(errors.splice(0).map(String), ['Error: crashed'], 'a cancellation is not logged')
  })

for (const [name, [listener, detail]] of Object.entries(ADVISED))
  t.test(`${name}: it says what to change`, async (t) => {
    mounted = listener
    const { key, execution } = await run([], named('echo'))
    t.match(await execution('failed'), { attempts: [{ status: 500, detail }] })
    t.notOk(runs.has(key))
  })

t.test('sendResult', async (t) => {
  mounted = handler.node

  await t.test('ends a call as run does', async (t) => {
    const [promised, refused, crashed] = [await deferred(), await deferred(), await deferred()]
    await sendResult(Promise.resolve([1]), { ...promised.options, url: new URL(toolhookUrl) })
    await sendResult(Promise.reject(new ToolError('No data')), refused.options)
    await t.rejects(sendResult(Promise.reject(new Error('private')), crashed.options), /private/)
    t.strictSame(
      [promised.taken(), refused.taken(), crashed.taken()],
      [[{ result: [1] }], [{ error: 'No data' }], [undefined]],
    )
    for (const { execution } of [refused, crashed]) await execution('failed')
  })

  await t.test('says when it is too late, and throws when it is refused', async (t) => {
    const { call, options } = await deferred()
    await t.rejects(sendResult(1, { ...options, callback: { ...options.callback, token: 'wrong' } }), /with 401/)
    await here.record(ended(call, { status: 'TIMED_OUT' }))
    t.equal(await sendResult(1, options), false)
  })

  await t.test('tries again while toolhook is away, until its signal', async (t) => {
    const answers = ['reset', { status: 503 }, { status: 202 }, { status: 302, headers: { location: '/login' } }]
    const peer = await during(
      t,
      startPeer(() => answers.shift() ?? { status: 503 }),
    )
    const options = { url: `${peer.url}/behind/a/proxy/`, callback: CALLBACK }
    t.equal(await sendResult({ n: 1 }, options), true)
    t.match(peer.requests, Array(3).fill({ path: `/behind/a/proxy${CALLBACK.path}`, text: '{"n":1}' }))
    await t.rejects(sendResult(1, options), /with 302/)
    await t.rejects(sendResult(1, { ...options, signal: AbortSignal.timeout(50) }), /did not take the result in time/)
    await t.rejects(sendResult(new Error('private'), { ...options, signal: AbortSignal.abort() }), {
      errors: [{ message: 'private' }, { message: /in time/ }],
    })
  })
})
