import { Webhook } from 'standardwebhooks'
import t from 'tap'
import { LIST_PENDING_PATH, SUBMIT_PATH, SUBMIT_SYNC_PATH } from '../../src/platform/wire.ts'
import { clientCall, resultFor, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, ended, started } from '../../src/simulator/deliveries.ts'
import { exchange } from '../../src/simulator/exchange.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { Sender } from '../../src/simulator/sender.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { controlClock } from '../fixtures/clock.ts'
import { freePort } from '../fixtures/free-port.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'

const onTheWire = (value) => JSON.parse(JSON.stringify(value))

async function platformAwaitingOneCall(t) {
  const platform = await during(t, Platform.start())
  const call = clientCall()
  const post = (path, body, { key = platform.apiKey, timeoutMs = 10_000 } = {}) =>
    exchange(platform.url + path, { headers: { 'x-api-key': key }, body: JSON.stringify(body), timeoutMs })
  return {
    platform,
    call,
    post,
    applied: platform.awaitResult(call),
    submit: (options) => post(SUBMIT_PATH, submissionFor(call, { found: true }), options),
    list: () => post(LIST_PENDING_PATH, { conversationKey: call.conversationKey }),
  }
}

t.test('payloads have the documented shapes', async (t) => {
  const call = serverCall({ id: 'c', name: 'n', serverId: 's', argumentsJson: { a: 1 } })
  const identity = { id: 'c', name: 'n', serverId: 's', argumentsJson: { a: 1 } }
  const deadline = '2027-01-01T00:05:00.000Z'

  t.strictSame(onTheWire(started(call).payload), {
    toolCall: { ...identity, status: 'TOOL_EXECUTION_STATUS_EXECUTING' },
  })
  t.strictSame(onTheWire(approvalRequired(call, new Date(deadline)).payload), {
    toolCall: { ...identity, status: 'TOOL_EXECUTION_STATUS_REQUIRES_CONFIRMATION', requiresApprovalAt: deadline },
  })
  t.strictSame(onTheWire(ended(call, { status: 'COMPLETED', resultJson: { b: 2 }, executionTimeMs: 9 }).payload), {
    toolCall: { ...identity, status: 'TOOL_EXECUTION_STATUS_COMPLETED', resultJson: { b: 2 } },
    executionTimeMs: '9',
  })
})

t.test('the sender', async (t) => {
  t.test('signs, and retries one message past a dead replica and passing faults', async (t) => {
    const reactions = [{ status: 503, headers: { 'retry-after': '1' } }, 'reset', { status: 200 }]
    const peer = await during(
      t,
      startPeer(() => reactions.shift()),
    )
    const sender = new Sender([`http://127.0.0.1:${await freePort()}`, peer.url], CREDENTIALS.WEBHOOK_SECRET)
    const delivery = started(serverCall())

    t.match(await sender.send(delivery), { status: 200 })
    const [first, second, third] = peer.requests
    t.strictSame(new Webhook(CREDENTIALS.WEBHOOK_SECRET).verify(third.text, third.headers), delivery)
    t.equal(third.headers['webhook-id'], first.headers['webhook-id'])
    t.ok(second.receivedAt - first.receivedAt >= 990, 'it honours Retry-After')
  })

  t.test('stops at a refusal, or when told to', async (t) => {
    const peer = await during(
      t,
      startPeer(() => ({ status: 401 })),
    )
    const sender = new Sender([peer.url], CREDENTIALS.WEBHOOK_SECRET)
    t.match(await sender.send('{}'), { status: 401 })
    t.equal(peer.requests.length, 1)

    peer.respond = () => ({ status: 500 })
    await t.rejects(sender.send('{}', AbortSignal.timeout(50)))
  })
})

t.test('the platform', async (t) => {
  t.test('lists a pending call, takes its result once, and then answers 410', async (t) => {
    const { platform, call, applied, submit, list } = await platformAwaitingOneCall(t)

    t.match((await list()).body, { toolCalls: [{ id: call.id, name: call.name }] })
    t.match(await submit(), { status: 200 })
    t.match(await applied, { call, status: 'COMPLETED', resultJson: { found: true } })
    t.match(await submit(), { status: 410 })
    t.strictSame((await list()).body, {})
    t.equal(platform.applied.length, 1)
    t.strictSame(
      platform.requests.map(({ endpoint, status }) => `${endpoint} ${status}`),
      ['list 200', 'submit 200', 'submit 410', 'list 200'],
    )
  })

  t.test('forgets its records, but not what is pending', async (t) => {
    const { platform, call, submit, list } = await platformAwaitingOneCall(t)
    await submit()
    platform.awaitResult(call)
    platform.forgetRecords()
    t.strictSame([platform.requests, platform.applied], [[], []])
    t.match((await list()).body, { toolCalls: [{ id: call.id }] })
  })

  t.test('records an empty result as a failure, on the -sync endpoint too', async (t) => {
    const { call, applied, post } = await platformAwaitingOneCall(t)
    t.match(await post(SUBMIT_SYNC_PATH, submissionFor(call, {})), { status: 200 })
    t.match(await applied, { status: 'FAILED' })
  })

  t.test('applies nothing from a request that it refuses', async (t) => {
    const { platform, call, post, submit } = await platformAwaitingOneCall(t)
    const submitAll = (...results) => post(SUBMIT_PATH, { conversationKey: call.conversationKey, results })

    t.match(await submit({ key: 'wrong' }), { status: 401 })
    t.match(await submitAll({ id: call.id, name: call.name }), { status: 400 })
    t.match(await submitAll({ toolCallId: call.id, toolName: 'another' }), { status: 400 })
    t.match(await submitAll(resultFor(call), resultFor(clientCall())), { status: 410 })
    platform.abandon(call)
    t.match(await submit(), { status: 410 })
    t.equal(platform.applied.length, 0)
  })

  for (const [fault, appliedCount] of [
    ['time-out', 0],
    ['time-out-after-applying', 1],
    ['reset', 0],
    ['reset-after-applying', 1],
  ]) {
    t.test(`leaves a request unanswered under ${fault}`, async (t) => {
      const { platform, submit } = await platformAwaitingOneCall(t)
      platform.misbehave(fault)
      await t.rejects(submit({ timeoutMs: fault.startsWith('reset') ? 10_000 : 300 }))
      await until('the request is on record', () => platform.requests.length)
      t.equal(platform.applied.length, appliedCount)
    })
  }

  t.test('keeps a fault to its scope', async (t) => {
    const { platform, submit, list } = await platformAwaitingOneCall(t)
    platform.misbehave('reject', { conversationKey: 'another' })
    platform.misbehave('absent', { on: 'list' })
    platform.misbehave('throttle', { on: 'submit', times: 1 })
    platform.misbehave('fail', { times: 1 })

    t.match(await list(), { status: 404 })
    t.match(await submit(), { status: 429, headers: { 'retry-after': '1' } })
    t.match(await submit(), { status: 500 })
    t.match(await submit(), { status: 200 })
    platform.recover()
    t.match(await list(), { status: 200 })
  })
})

t.test('a call that is held for approval takes a result only once it is approved', async (t) => {
  const { platform, post } = await platformAwaitingOneCall(t)
  const [call, deadline] = [clientCall(), new Date('2030-01-01T00:00:00Z')]
  const list = async () => (await post(LIST_PENDING_PATH, { conversationKey: call.conversationKey })).body.toolCalls
  const applied = platform.holdForApproval(call, deadline)
  t.strictSame(await list(), [onTheWire(approvalRequired(call, deadline).payload.toolCall)])
  t.match(await post(SUBMIT_PATH, submissionFor(call, { early: true })), { status: 410 })
  platform.approve(call, { order: 'edited' })
  t.match(await list(), [{ status: /EXECUTING$/, argumentsJson: { order: 'edited' }, requiresApprovalAt: undefined }])
  await post(SUBMIT_PATH, submissionFor(call, { done: true }))
  t.match(await applied, { resultJson: { done: true } })
})

t.test('the listing can lag both ways', async (t) => {
  const clock = controlClock(t)
  const { platform, call, submit, list } = await platformAwaitingOneCall(t)
  const listedIds = async () => (await list()).body.toolCalls.map(({ id }) => id)
  platform.lagListing(60_000)
  t.match(await submit(), { status: 200 })
  void platform.awaitResult({ ...call, id: 'next' })
  t.strictSame(await listedIds(), [call.id])
  clock.advance(60_000)
  t.strictSame(await listedIds(), ['next'])
})

t.test('it answers the other observed operations, and a message begins a run', async (t) => {
  const { platform, post } = await platformAwaitingOneCall(t)
  const runs = []
  platform.onMessage = (run) => runs.push(run)
  const { conversationKey } = (await post('/api/v1/llm/create-thread', {})).body
  for (const operation of [
    'update-settings',
    'update-default-generation-config',
    'conversation-state',
    'search-memories',
  ])
    t.match(await post(`/api/v1/llm/${operation}`, { conversationKey }), { status: 200 })
  t.match(await post('/api/v1/llm/send-message', {}), { status: 400 })
  const { runId } = (await post('/api/v1/llm/send-message', { conversationKey })).body
  t.strictSame(runs, [{ conversationKey, runId, userId: undefined }])
})

t.test('a sender loses the events that it is told to drop', async (t) => {
  const peer = await during(t, startPeer())
  const sender = new Sender([peer.url], CREDENTIALS.WEBHOOK_SECRET)
  const [lost, kept] = [started(clientCall()), started(clientCall())]
  sender.drops = (delivery) => delivery === lost
  t.equal(await sender.announce(lost), undefined)
  t.match(await sender.announce(kept), { status: 200 })
  t.strictSame(
    peer.requests.map(({ body }) => body.eventId),
    [kept.eventId],
  )
})
