import t from 'tap'
import { Migrator } from '../../src/migrations/migrator.ts'
import { clientCall, resultFor, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { downloadBackup, restoreInto } from '../backup/fixtures.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import { startRedis } from '../fixtures/redis.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { foundInStore } from '../fixtures/stored-text.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { AT_WORK, loadEmbedded, redisFor, startOn } from '../migrations/recordings.ts'
import { startForwarding } from '../results/forwarding.ts'
import { bearer, DEFERRED, DONE, OPERATORS, startRunning } from '../tools/running.ts'

const M = '[redacted]'
const REDACT = 'iban,cardNumber'
const paying = (iban, details = {}) => ({ argumentsJson: { iban, amount: 40 }, ...details })

async function secretsIn({ app, settings }) {
  await app.database.store.purge()
  return foundInStore(settings, /secret-\w+/)
}

testOnBothStores(t, 'real values go to handlers and the platform, and stay only for them', async (t, store) => {
  const running = await startRunning(t, { ...store.fresh(), REDACT }, { pay: { approval: true }, '*': {} })
  const { here, there, replicas, start, restart, logs } = running
  const held = await start([{ status: 200, body: { iban: 'secret-answer' } }], paying('secret-held', { name: 'pay' }))
  const deferred = await start([DEFERRED], paying('secret-deferred'))
  await here.record(started(serverCall(paying('secret-never'))))
  await deferred.execution('deferred')
  t.strictSame(await secretsIn(replicas[0]), ['secret-deferred', 'secret-held'])

  const reveal = ({ key }, token) => there.post(`/v1/calls/${key}/reveal`, undefined, bearer(token))
  await restart({ API_READ_TOKEN: 'a-token-that-only-reads-0123' })
  t.strictSame((await reveal(held, OPERATORS.eli)).body, paying('secret-held'))
  t.equal((await reveal(held, 'a-token-that-only-reads-0123')).status, 403)
  t.equal((await reveal(deferred, OPERATORS.eli)).status, 409)
  t.match(
    logs().filter(({ action }) => action === 'reveal'),
    { length: 1, 0: { by: 'eli', key: held.key } },
  )

  held.misbehave('submit', { status: 409 })
  await held.decide({ approve: true, reason: 'secret-held is theirs' })
  t.match(await held.submission('rejected'), { resultJson: { iban: M } })
  t.strictSame(await secretsIn(replicas[0]), ['secret-answer', 'secret-deferred'])
  await restart({ REDACT: '' })
  await there.post(`/v1/calls/${held.key}/retry`)
  await held.submission('delivered')
  t.strictSame(held.taken(), [{ iban: 'secret-answer' }], 'even once REDACT is unset')
  t.strictSame(
    held.requests().map(({ body }) => body.call.argumentsJson),
    [held.call.argumentsJson],
  )
  await here.record(ended({ ...deferred.call, argumentsJson: undefined }, { status: 'TIMED_OUT' }))
  t.strictSame(await secretsIn(replicas[0]), [])
})

testOnBothStores(t, 'calls that differ only in a masked value stay apart, and run once', async (t, store) => {
  const { here, replicas, platform, handler, restart } = await startRunning(t, store.fresh(), { '*': {} })
  const known = []

  async function assertKnown(t, api) {
    const call = clientCall({ conversationKey: 'c', id: 'call_0', ...paying(`secret-${known.length}`) })
    const start = started(call)
    const [key] = await Promise.all([api.record(start), platform.awaitResult(call)])
    known.push({ call, start, key })
    await api.untilCall(key, ({ submission }) => submission?.state === 'delivered')
    // Each call's end comes one change later than its start.
    const earlier = known.at(-2)
    if (earlier) t.equal(await api.record(completed(earlier.call, { iban: 'secret-result' })), earlier.key)
    for (const { call, start, key } of known)
      for (const again of [start, started(call), JSON.stringify(start, null, 2)])
        t.strictSame((await api.deliver(again)).body, { outcome: 'duplicate', callKey: key })
    for (const { call, key } of known.slice(0, -1))
      t.strictSame((await api.deliver(completed(call, { iban: 'secret-result' }))).body, {
        outcome: 'duplicate',
        callKey: key,
      })
    t.strictSame(
      handler.requests.map(({ body }) => body.call.argumentsJson),
      known.map(({ call }) => call.argumentsJson),
    )
    t.strictSame(
      (await api.calls()).map(({ anomalies }) => anomalies),
      known.map(() => []),
    )
  }

  await t.test('before REDACT', (t) => assertKnown(t, here))
  for (const [name, changes] of Object.entries({
    'once it is set': { REDACT },
    'after a restart': {},
    'once it names more': { REDACT: 'iban,amount' },
    'once it is unset': { REDACT: '' },
    'once it is set again': { REDACT },
  })) {
    await restart(changes)
    await t.test(name, (t) => assertKnown(t, here))
  }
  const rotated = {
    WEBHOOK_SECRET: `whsec_${btoa('the secret after a rotation')}`,
    API_TOKEN: 'the-token-after-a-rotation',
  }
  const [backup, fresh] = [await downloadBackup(replicas[0]), store.fresh()]
  const api = replicas.at(-1).clientWith(rotated)
  await restart(rotated)
  await t.test('after a rotation of secrets', (t) => assertKnown(t, api))

  known.pop()
  handler.requests.pop()
  await restart(fresh)
  await restart({}, () => restoreInto(fresh, backup))
  await t.test('after a restore into a store that had a key of its own', (t) => assertKnown(t, api))
  const { call, key } = known[1]
  t.equal(
    (await api.deliver(ended(call, { status: 'FAILED', endReason: 'secret-1 is closed' }))).body.outcome,
    'conflict',
  )
  t.match((await api.call(key)).events.at(-1).body, `"${M} is closed"`, 'a value that has gone is still found')
})

t.test('a failure is masked wherever it quotes a value', async (t) => {
  const { here, start, run } = await startRunning(t, { REDACT }, { pay: { approval: true }, '*': {} })
  const card = '4111111111111111'
  const failed = { 'toolhook-outcome': 'failed' }
  const document = 'secret-document '.repeat(4000)
  for (const [iban, answer, detail] of [
    [card, { status: 422, body: `${'.'.repeat(992)}${card}` }, /\.\[redacte/],
    [card, { status: 200, headers: failed, body: `${card} is declined` }, `${M} is declined`],
    [document, { status: 422, body: `cannot read ${document}` }, M],
  ]) {
    const { shown } = await run([answer], paying(iban))
    t.match((await shown()).execution.attempts[0].detail, detail)
    t.notMatch(JSON.stringify(await shown()), /4111|secret-/)
  }

  const denied = await start([], paying(card, { name: 'pay' }))
  await denied.decide({ approve: false, reason: `${card} is stolen` })
  await denied.submission('delivered')
  t.match(denied.taken(), [{ reason: `${card} is stolen` }])
  const end = completed(denied.call, denied.taken()[0])
  end.payload.toolCall.failureReason = `not with ${card}`
  await here.record(end)
  t.match(await denied.shown(), { execution: { decision: { reason: `${M} is stolen` } }, anomalies: { length: 0 } })
  t.notMatch(JSON.stringify(await denied.shown()), card)
})

t.test("the refusal of several results shows none of their values on another's call", async (t) => {
  const { api, pending, misbehave } = await startForwarding(t, { REDACT })
  const calls = [await pending({ conversationKey: 'c' }), await pending({ conversationKey: 'c' })]
  misbehave(calls[0], 'submit', { status: 400, body: 'secret-0 and secret-1 are too long' })
  await api.submit({ conversationKey: 'c', results: calls.map((call, n) => resultFor(call, { iban: `secret-${n}` })) })
  for (const { key } of calls) t.match((await api.call(key)).submission.lastError, `${M} and ${M} are too long`)

  const submit = async (iban) => (await api.submit(submissionFor(calls[0], { iban }))).status
  t.strictSame([await submit('secret-2'), await submit('secret-2'), await submit('secret-3')], [200, 200, 410])
})

testOnBothStores(t, 'a call from before REDACT is masked when shown, and stored so with new text', async (t, store) => {
  const { here, replicas, run, restart } = await startRunning(t, store.fresh(), { '*': {} })
  const { call, key } = await run([{ status: 422, body: `${'.'.repeat(991)}secret-old` }], paying('secret-old'))
  await restart({ REDACT })
  for (const path of [`/v1/calls/${key}`, '/v1/export']) t.notMatch((await here.get(path)).text, 'secret')
  t.strictSame([await here.calls({ q: 'secret' }), (await here.calls({ q: '40' })).length], [[], 1])
  t.strictSame(await secretsIn(replicas[0]), ['secret-ol', 'secret-old'])
  await here.record(completed(call))
  t.strictSame(await secretsIn(replicas[0]), [])
})

t.test('quarantine and advice show deliveries only to API_TOKEN, and a replay masks them', async (t) => {
  const { here, restart, replicas } = await startRunning(t, { DATA_DIR: scratchDir(), REDACT }, { other: {} })
  const wrapped = (call) => ({ inside: { deep: started(call).payload }, thread: 'c' })
  const calls = ['secret-a', 'secret-b'].map((iban) => serverCall({ id: 'call_0', ...paying(iban) }))
  for (const body of ['{"iban": secret-text}', { note: 'secret-wrapper', events: [{ toolCall: 1 }] }])
    await here.deliver(body)
  for (const call of calls) await here.deliver(wrapped(call))
  const asOperator = (path) => here.get(path, bearer(OPERATORS.dana))
  const { body, text } = await asOperator('/v1/quarantine')
  t.strictSame(
    body.deliveries.map((delivery) => delivery.body),
    [M, M, M, M],
  )
  t.notMatch(text, 'secret')
  for (const path of ['/v1/advice', `/v1/quarantine/${body.deliveries[0].id}/advice`]) {
    t.equal((await asOperator(path)).status, 403)
    t.equal((await here.get(path)).status, 200)
  }
  for (const { id } of body.deliveries.slice(2)) await here.request('DELETE', `/v1/quarantine/${id}`)

  await restart({ ENVELOPE_PAYLOAD: '/inside/deep' })
  t.match((await here.post('/v1/quarantine/replay')).body, { replayed: 2, remaining: 0 })
  t.strictSame(await secretsIn(replicas[0]), [])
  const before = await here.calls()
  await restart({ ENVELOPE_CONVERSATION: '/thread' })
  t.match((await here.post('/v1/quarantine/replay')).body, { moved: 0, corrected: 0 })
  t.strictSame([before.length, await here.calls()], [2, before], 'masked events are never moved, or merged')
})

testWithRedis(t, 'a Redis that was emptied gets the key that is in use', async (t) => {
  const redis = await during(t, startRedis())
  const { api, sweep, restart } = await during(t, startInProcess({ ...redis.settings, REDACT }))
  await redis.command('FLUSHALL')
  const call = serverCall(paying('secret-value'))
  const key = await until('events are taken again', () => api.record(started(call)))
  await sweep()
  await restart()
  await api.record(ended({ ...call, argumentsJson: undefined }, { status: 'FAILED', endReason: 'secret-value' }))
  t.equal((await api.call(key)).endReason, M)
})

async function masksFormat1(t, recording) {
  const [platform, handler] = [
    await during(t, Platform.start()),
    await during(
      t,
      startPeer(() => DONE),
    ),
  ]
  const { sweep } = Migrator.prototype
  let isPaused = true
  t.capture(Migrator.prototype, 'sweep', async function () {
    return !isPaused && sweep.call(this)
  })
  const tools = { ...platform.settings, TOOL_HANDLERS: `refund=${handler.url}`, WATCH_FOR: '0s' }
  const { api } = await startOn(t, recording, { ...tools, REDACT: 'order,query' })
  t.notMatch((await api.get('/v1/export')).text, /A-1|refund policy/)

  // New text masks the call while its run is still only a job of format 1.
  const [{ key, conversationKey, toolCallId: id }] = await api.calls({ toolCallId: 'never-attempted' })
  const conflict = approvalRequired(clientCall({ conversationKey, id, name: 'refund' }), new Date())
  t.strictSame((await api.deliver(conflict)).body, { outcome: 'conflict', callKey: key })
  isPaused = false
  const { execution } = await api.untilCall(key, ({ execution }) => execution?.reason)
  t.match([execution, handler.requests.length], [{ state: 'abandoned', reason: /REDACT/ }, 0])
}

const IN_FORMAT_1 = 'calls of format 1 are masked, and no tool runs with a mask'
t.test(`${IN_FORMAT_1} (embedded)`, (t) => masksFormat1(t, loadEmbedded(AT_WORK)))
testWithRedis(t, `${IN_FORMAT_1} (Redis)`, async (t) =>
  masksFormat1(t, await (await redisFor(t, 'redis')).load(AT_WORK)),
)
