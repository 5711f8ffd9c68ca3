import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, ended, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { during, testOnBothStores } from '../fixtures/suites.ts'
import { refused } from '../server/refused.ts'

const idsOf = (calls) => calls.map(({ toolCallId }) => toolCallId)

/** Each filter, with the ids that it lets through, newest first. */
const FILTERS = {
  'conversationKey=c1': 'c b a',
  'conversationKey=c': '',
  'conversationKey=c%202%2F%C3%A9': 'g f e d',
  'runId=run_2': 'e b',
  'toolCallId=c': 'c',
  'toolName=lookup_order': 'g f e',
  'status=PENDING': 'g',
  'status=EXECUTING': 'f a',
  'status=REQUIRES_CONFIRMATION': 'd c',
  'status=COMPLETED': 'b',
  'status=TOOL_EXECUTION_STATUS_FAILED': 'e',
  'status=timed-out': '',
  'phase=terminal': 'e b',
  'phase=pre-terminal': 'g f d c a',
  'overdue=true': 'd',
  'overdue=false': 'g f e c b a',
  'isClientTool=true': 'f e',
  'isClientTool=false': 'g d c b a',
  'submission=delivered': 'f',
  'submission=rejected': 'g',
  'submission=queued': '',
}

testOnBothStores(t, 'filters and totals', async (t, store) => {
  const platform = await during(t, Platform.start())
  const { api, sweep } = await during(t, startInProcess({ ...store.fleeting(), ...platform.settings }))
  const [here, there] = [{ conversationKey: 'c1' }, { conversationKey: 'c 2/é' }]
  const answered = clientCall({ ...there, id: 'f' })
  for (const delivery of [
    started(serverCall({ ...here, id: 'a' })),
    completed(serverCall({ ...here, id: 'b', runId: 'run_2' })),
    approvalRequired(serverCall({ ...here, id: 'c' }), inSeconds(3600)),
    approvalRequired(serverCall({ ...there, id: 'd' }), inSeconds(-1)),
    ended(clientCall({ ...there, id: 'e', runId: 'run_2' }), { status: 'FAILED', executionTimeMs: -5 }),
    started(answered),
  ])
    await api.record(delivery)
  void platform.awaitResult(answered)
  for (const call of [answered, clientCall({ ...there, id: 'g' })]) await api.submit(submissionFor(call, { ok: true }))
  const listed = async (query) => idsOf(await api.calls(Object.fromEntries(new URLSearchParams(query)))).join(' ')

  t.test('each filter', async (t) => {
    for (const [query, ids] of Object.entries(FILTERS)) t.equal(await listed(query), ids, query)
  })

  t.test('any two filters, a call at a time', async (t) => {
    const wrong = []
    for (const [a, ofA] of Object.entries(FILTERS))
      for (const [b, ofB] of Object.entries(FILTERS)) {
        if (a.split('=')[0] >= b.split('=')[0]) continue
        const both = ofA.split(' ').filter((id) => ofB.includes(id))
        if ((await listed(`${a}&${b}&limit=1`)) !== both.join(' ')) wrong.push(`${a}&${b}`)
      }
    t.strictSame(wrong, [])
  })

  t.test('a bad query is refused by name', async (t) => {
    for (const query of [
      'tool=x',
      'status=DONE',
      'phase=',
      'overdue=1',
      'limit=0',
      'limit=501',
      'limit=1.5',
      'cursor=x',
    ])
      refused(t, await api.get(`/v1/calls?${query}`), 400, 'invalid_request', new RegExp(query.split('=')[0]))
    refused(t, await api.get('/v1/calls?runId=a&runId=b'), 400, 'invalid_request', /runId/)
    refused(t, await api.get('/v1/approvals?toolName=a'), 400, 'invalid_request', /toolName/)
    for (const path of ['/v1/calls/unknown', '/v1/calls/%00', '/v1/nothing'])
      refused(t, await api.get(path), 404, 'not_found')
  })

  t.test('a listed call is the single call without its events', async (t) => {
    for (const call of await api.calls()) {
      const { events, ...rest } = await api.call(call.key)
      t.strictSame([call, events.length], [rest, call.status === 'PENDING' ? 0 : 1])
    }
  })

  t.test('stats', async (t) => {
    await sweep()
    const stats = await api.stats()
    t.hasStrict(stats, {
      total: 7,
      byStatus: { PENDING: 1, EXECUTING: 2, REQUIRES_CONFIRMATION: 2, COMPLETED: 1, FAILED: 1, TIMED_OUT: 0 },
      bySubmission: { delivered: 1, rejected: 1, queued: 0 },
      overdue: 1,
      oldestQueuedAt: null,
    })
    const tool = (name) => stats.tools.find(({ toolName }) => toolName === name)
    t.hasStrict(tool('lookup_order'), { count: 1, failureRate: 1, p50Ms: null }, 'a negative time is left out')
    t.equal(tool('search_docs').p50Ms, 240)
    for (const periods of [stats.lastHour, stats.lastDay])
      t.equal(periods.filter(({ byStatus }) => byStatus.COMPLETED === 1).length, 1)
  })
})

testOnBothStores(t, 'pages', async (t, store) => {
  const { api } = await during(
    t,
    startInProcess({ ...store.fleeting(), APPROVAL_URL: 'https://app.example/{toolCallId}' }),
  )

  async function idsAcrossPages(path, betweenPages = async () => {}) {
    const ids = []
    for (let cursor = ''; ; await betweenPages()) {
      const page = await api.read(path + cursor)
      ids.push(...idsOf(page.calls))
      if (page.nextCursor === null) return ids
      cursor = `&cursor=${page.nextCursor}`
    }
  }

  t.test('nothing is repeated or skipped while calls begin and end', async (t) => {
    const calls = Array.from({ length: 60 }, () => serverCall())
    for (const call of calls) await api.record(started(call))
    t.equal((await api.read('/v1/calls')).calls.length, 50)
    t.has(await api.read('/v1/calls?limit=60'), { nextCursor: null }, 'a full last page has no cursor')

    let turn = 0
    const write = async () => {
      const ending = calls.filter((_, n) => n % 8 === turn)
      turn++
      await Promise.all(
        [started(serverCall()), ...ending.map((call) => completed(call))].map((each) => api.record(each)),
      )
    }
    t.strictSame(await idsAcrossPages('/v1/calls?limit=7', write), calls.map(({ id }) => id).reverse())
  })

  t.test('approvals come soonest deadline first, until they end', async (t) => {
    const calls = [300, -60, 900, 100, 600].map((seconds) => ({ ...serverCall({ id: `in_${seconds}` }), seconds }))
    for (const call of calls) await api.record(approvalRequired(call, inSeconds(call.seconds)))
    const key = await api.record(ended(calls[0], { status: 'CANCELLED' }))
    t.strictSame(await idsAcrossPages('/v1/approvals?limit=3'), ['in_-60', 'in_100', 'in_600', 'in_900'])
    t.equal((await api.read('/v1/approvals')).calls[1].approvalUrl, 'https://app.example/in_100')
    t.equal((await api.call(key)).approvalUrl, null)
  })
})
