import { gzipSync } from 'node:zlib'
import t from 'tap'
import { LIST_PENDING_PATH } from '../../src/platform/wire.ts'
import { clientCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { HOUR, SECOND } from '../../src/support/units.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startRedis } from '../fixtures/redis.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { refused } from '../server/refused.ts'
import { stage } from './stage.ts'

const idsIn = ({ body }) => body.toolCalls.map(({ id }) => id)

t.test('a passed-on listing', async (t) => {
  const { platform, api, list, asClient, ran, handler } = await stage(t)
  const answerOnce = (call, body) =>
    platform.misbehave(
      { status: 200, headers: { etag: '"1"' }, body },
      { times: 1, conversationKey: call.conversationKey },
    )

  await t.test('loses the calls that have a handler, and no other character', async (t) => {
    const own = '{ "id": "b", "name": "take_photo", "arguments_json": {"n": 9007199254740993} }'
    for (const path of [LIST_PENDING_PATH, `${LIST_PENDING_PATH}/?x=1`, '/api/v1//llm/list-pending-client%2Dtools']) {
      const call = clientCall()
      answerOnce(call, `{"n": 1.0, "tool_calls": [{"id":"a","name":"lookup"}, ${own}] }`)
      t.match(await asClient(path, call), { text: `{"n": 1.0, "tool_calls": [${own}] }`, headers: { etag: undefined } })
    }
    const call = clientCall()
    answerOnce(call, `{"toolCalls": [ ${own} ]}`)
    t.match(await list(call), { text: `{"toolCalls": [ ${own} ]}`, headers: { etag: '"1"' } })
  })

  await t.test('is 502 if it cannot be read', async (t) => {
    for (const body of ['<html>', '{"toolCalls": {}}', '[]']) {
      const call = clientCall()
      answerOnce(call, body)
      refused(t, await list(call), 502, 'upstream_unavailable')
    }
  })

  await t.test('has what it left out run here, even if its request was compressed', async (t) => {
    const call = clientCall({ userId: 'user_7' })
    void platform.awaitResult(call)
    platform.misbehave({ status: 200, body: { toolCalls: [{ id: call.id, name: call.name }] } }, { times: 1 })
    const headers = { 'x-api-key': platform.apiKey, 'x-on-behalf-of': 'user_7', 'content-encoding': 'gzip' }
    const body = gzipSync(JSON.stringify({ conversation_key: call.conversationKey }))
    t.strictSame(idsIn(await api.send('POST', LIST_PENDING_PATH, body, headers)), [])
    t.match(await handler.received(), [{ body: { call: { userId: 'user_7', status: 'PENDING' } } }])
    t.strictSame(ran(), [call.argumentsJson])
  })
})

testOnBothStores(t, "a call that was shown stays the client's when its tool gets a handler", async (t, store) => {
  const it = await stage(t, { ...store.fresh(), REDACT: 'card', TOOLS_FILE: '' })
  const { platform, service, api, list, ran } = it
  const [announced, silent, forgotten] = [1, 2, 3].map((n) => clientCall({ argumentsJson: { card: `4111-${n}` } }))
  for (const call of [announced, silent, forgotten]) {
    void platform.awaitResult(call)
    t.strictSame(idsIn(await list(call)), [call.id])
  }
  await service.restart({ TOOL_HANDLERS: `*=${it.handler.url}` })

  const key = await api.record(started(announced))
  for (const call of [announced, silent]) {
    await it.message(call)
    await it.after(SECOND, call)
    t.strictSame(idsIn(await list(call)), [call.id], 'it is still shown')
  }
  t.match(await api.calls(), [{ key, execution: null }])
  t.strictSame(ran(), [])

  t.match(await api.submit(submissionFor(announced, { by: 'the client' })), { status: 200 })
  await api.record(completed(announced))
  await it.settled(announced)
  void platform.awaitResult(announced)
  await api.record(started(announced))
  await it.handler.received(1)
  t.strictSame(ran(), [announced.argumentsJson], 'once it is over, the same call again runs here')

  await it.after(HOUR + SECOND, announced)
  await service.sweep()
  t.strictSame(idsIn(await list(forgotten)), [], 'a call that nobody has asked about for an hour is forgotten')
})

testWithRedis(t, 'in a rolling deploy, each call is either shown or run', async (t) => {
  const { settings: redis } = await during(t, startRedis())
  const { platform, api, settings, list, handler } = await stage(t, redis)
  const older = await during(t, startInProcess({ ...settings, TOOLS_FILE: '' }))
  handler.respond = () => ({ status: 202 })
  const calls = Array.from({ length: 30 }, () => clientCall())
  const outcomes = []
  for (const [n, call] of calls.entries()) {
    void platform.awaitResult(call)
    const listing = n % 3 === 0 ? await list(call, older) : n % 3 === 1 && list(call, older)
    if (n % 3 === 1) await until('the platform is asked', () => platform.requests.length > n, { intervalMs: 0 })
    const key = await api.record(started(call))
    const isShown = idsIn(await (listing || list(call, older))).length > 0
    outcomes.push([isShown, (await api.call(key)).execution !== null])
  }
  t.strictSame(
    outcomes.filter(([isShown, isRun]) => isShown === isRun),
    [],
  )
  t.match(outcomes, { 0: [true, false], 2: [false, true] })
})

t.test('a result takes the user of the last passed-on request that the platform took', async (t) => {
  const { platform, api, asClient } = await stage(t, { TOOLS_FILE: '' })
  const call = clientCall({ userId: 'user_8' })
  void platform.awaitResult(call)
  await asClient('/api/v1/llm/conversation-state', call)
  platform.misbehave({ status: 403 }, { times: 1 })
  await asClient('/api/v1/llm/conversation-state', { ...call, userId: 'someone_else' })
  await api.submit(submissionFor(call, { ok: true }))
  t.match(platform.requests.at(-1), { endpoint: 'submit', headers: { 'x-on-behalf-of': 'user_8' } })
})
