import * as fc from 'fast-check'
import t from 'tap'
import { CALL } from '../../src/calls/kind.ts'
import { roundedDuration } from '../../src/calls/statistics/tallies.ts'
import { clientCall, serverCall } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { HOUR, MINUTE } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startPeer } from '../fixtures/peer.ts'
import { holds } from '../fixtures/property.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'

t.test('a duration is tallied within 2%', async (t) => {
  const isClose = (ms) => Math.abs(roundedDuration(ms) - ms) <= 0.02 * ms
  t.ok(Array.from({ length: 100_000 }, (_, n) => n + 1).every(isClose), 'each up to 100 s')
  await holds(t, 'and any longer one', fc.property(fc.double({ min: 1e5, max: 1e64, noNaN: true }), isClose), 1000)
  t.ok(new Set(Array.from({ length: 100_000 }, (_, n) => roundedDuration(n + 1))).size < 350, 'under few names')
})

t.test('a call of format 1 has the tallies of that format, and no others', async (t) => {
  const { api, app } = await during(t, startInProcess())
  const key = await api.record(ended(serverCall(), { status: 'FAILED', executionTimeMs: 240 }))
  const { entries, tallies } = CALL.indexRows({ ...(await app.calls.find(key)), format: 1 })
  t.strictSame(
    tallies.filter(({ group }) => group !== 'periods'),
    ['FAILED "search_docs"', '30 "search_docs"'].map((name) => ({ group: 'tools', name })),
  )
  t.notOk(entries.some(({ name }) => name === 'failures'))
})

testOnBothStores(t, 'a tool’s total is the length of its list', async (t, store) => {
  const clock = controlClock(t)
  const { api, sweep } = await during(t, startInProcess({ ...store.fleeting(), RETENTION: '1h' }))
  const [finished, open] = [serverCall(), serverCall()]
  for (const delivery of [started(finished), completed(finished), started(open), started(clientCall())])
    await api.record(delivery)
  const { byTool, tools } = await api.stats()
  t.strictSame(byTool, [
    { toolName: 'search_docs', total: 2 },
    { toolName: 'lookup_order', total: 1 },
  ])
  t.match(tools, { length: 1, 0: { toolName: 'search_docs', count: 1 } }, '`tools` is of finished calls')

  await Promise.all(Array.from({ length: 201 }, (_, n) => api.record(started(serverCall({ name: `tool_${n}` })))))
  t.match((await api.stats()).byTool, { length: 201, 0: { toolName: null, total: 3 } }, 'past 200, tools are gathered')
  clock.advance(2 * HOUR)
  await sweep()
  t.match(await api.stats(), { byTool: { length: 0 }, tools: { length: 0 } })
})

testOnBothStores(t, 'approvals are live until they are overdue, and counted until dismissed', async (t, store) => {
  const clock = controlClock(t)
  const { api, sweep } = await during(t, startInProcess(store.fleeting()))
  const due = (ms) => api.record(approvalRequired(serverCall(), new Date(Date.now() + ms)))
  const [key] = [await due(MINUTE), await due(HOUR)]
  t.hasStrict(await api.stats(), { approvals: { live: 2, expired: 0 }, hasApprovalUrl: false })
  clock.advance(2 * MINUTE)
  await sweep()
  t.strictSame((await api.stats()).approvals, { live: 1, expired: 1 })
  await api.post(`/v1/calls/${key}/dismiss`)
  t.strictSame((await api.stats()).approvals, { live: 1, expired: 0 })
})

testOnBothStores(t, 'failures are listed by when they failed', async (t, store) => {
  const clock = controlClock(t)
  const platform = await during(t, Platform.start())
  const handler = await during(
    t,
    startPeer(() => ({ status: 200, headers: { 'toolhook-outcome': 'failed' }, body: { error: 'too old' } })),
  )
  const settings = { ...store.fleeting(), ...platform.settings, TOOL_HANDLERS: `refund=${handler.url}` }
  const { api } = await during(t, startInProcess(settings))
  async function record(delivery) {
    const key = await api.record(delivery)
    clock.advance(10)
    return key
  }

  const early = serverCall()
  await record(started(early))
  const fromTheFuture = await record(ended(serverCall(), { status: 'TIMED_OUT' }, new Date(Date.now() + HOUR)))
  await record(ended(serverCall(), { status: 'CANCELLED' }))
  const refund = clientCall({ name: 'refund' })
  const applied = platform.awaitResult(refund)
  const byItsHandler = await record(started(refund))
  await applied
  await record(completed(serverCall()))
  const latest = await record(ended(early, { status: 'FAILED' }))

  const first = await api.read('/v1/failures?limit=2')
  const second = await api.read(`/v1/failures?cursor=${first.nextCursor}`)
  t.strictSame(
    [...first.calls, ...second.calls].map(({ key }) => key),
    [latest, byItsHandler, fromTheFuture],
  )
  t.equal(second.nextCursor, null)
  await record(ended(refund, await applied))
  t.hasStrict(
    (await api.stats()).tools.find(({ toolName }) => toolName === 'refund'),
    { failureRate: 0, toolFailed: 1 },
  )
})
