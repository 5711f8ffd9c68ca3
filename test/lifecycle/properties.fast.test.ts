import { deepStrictEqual, equal, ok } from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import * as fc from 'fast-check'
import t from 'tap'
import { deployInProcess, startInProcess } from '../fixtures/in-process.ts'
import { holds } from '../fixtures/property.ts'
import { startRedis } from '../fixtures/redis.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { deliveryOf, ENDED_AT, orderlyHistory, STARTED_AT, wildHistory } from './histories.ts'

const RUNS = 40

function expectedOf({ opening, ending, wasEdited }) {
  const first = opening ?? ending
  return {
    toolCallId: first.id,
    toolName: first.name,
    runId: first.runId ?? null,
    status: (ending ?? opening).status,
    argumentsJson: first.argumentsJson ?? {},
    resultJson: ending?.resultJson ?? null,
    startedAt: opening ? STARTED_AT.toISOString() : null,
    endedAt: ending ? ENDED_AT.toISOString() : null,
    anomalies: opening ? (ending && wasEdited ? ['arguments_changed'] : []) : ['missing_pre_terminal'],
  }
}

async function assertOutcome(api, conversationKey, calls, outcomes) {
  const expected = calls.map(expectedOf)
  const comparable = (list) =>
    list.map((call) => JSON.stringify(Object.keys(expected[0]).map((field) => call[field]))).sort()
  deepStrictEqual(comparable(await api.calls({ conversationKey })), comparable(expected))
  const eventCount = calls.flatMap(({ opening, ending }) => [opening, ending]).filter(Boolean).length
  deepStrictEqual(
    outcomes.filter((outcome) => outcome !== 'duplicate'),
    Array(eventCount).fill('recorded'),
  )
}

testOnBothStores(t, 'whatever arrives', async (t, store) => {
  const { here, there } = await deployInProcess(t, store.fleeting())
  const send = async (event, conversationKey, n = 0) =>
    (await (n % 2 ? there : here).deliver(deliveryOf(event, conversationKey))).body

  const inTurn = fc.property(orderlyHistory, async ({ calls, arrivals }) => {
    const conversationKey = randomUUID()
    const outcomes = []
    for (const [n, event] of arrivals.entries()) outcomes.push((await send(event, conversationKey, n)).outcome)
    await assertOutcome(here, conversationKey, calls, outcomes)
  })
  await holds(t, 'order and repetition do not change the calls', inTurn, RUNS)

  const atOnce = fc.property(orderlyHistory, async ({ calls, arrivals }) => {
    const conversationKey = randomUUID()
    const answers = await Promise.all(arrivals.map((event, n) => send(event, conversationKey, n)))
    const outcomes = answers.map(({ outcome, error }) => outcome ?? error.code)
    await assertOutcome(there, conversationKey, calls, outcomes)
  })
  await holds(t, 'nor does arriving all at once', atOnce, RUNS / 2)

  const finality = fc.property(wildHistory, async (events) => {
    const conversationKey = randomUUID()
    const endings = new Map()
    for (const event of events) {
      const { callKey } = await send(event, conversationKey)
      const { phase, status } = await there.call(callKey)
      if (phase === 'terminal' && !endings.has(callKey)) endings.set(callKey, event.status)
      equal(phase === 'terminal' ? status : undefined, endings.get(callKey))
    }
    for (const event of events) equal((await send(event, conversationKey)).outcome, 'duplicate')
    const finished = await here.calls({ conversationKey, phase: 'terminal' })
    deepStrictEqual(new Map(finished.map(({ key, status }) => [key, status])), endings)
  })
  await holds(t, 'a terminal status comes from an event, and never changes', finality, RUNS)
})

testWithRedis(t, 'both stores agree, even where order decides', async (t) => {
  const redis = await during(t, startRedis())
  const services = await Promise.all([during(t, startInProcess()), during(t, startInProcess(redis.settings))])

  async function play({ api }, events, conversationKey) {
    const answers = []
    for (const event of events) answers.push((await api.deliver(deliveryOf(event, conversationKey))).body)
    const calls = await api.calls({ conversationKey })
    const keys = calls.map(({ key }) => key)
    ok(answers.every(({ callKey }) => keys.includes(callKey)))
    return {
      answers: answers.map(({ outcome, callKey }) => [outcome, keys.indexOf(callKey)]),
      calls: calls.map(({ key, createdAt, ...rest }) => rest),
    }
  }

  const agreement = fc.property(wildHistory, async (events) => {
    const conversationKey = randomUUID()
    const [embedded, shared] = await Promise.all(services.map((service) => play(service, events, conversationKey)))
    deepStrictEqual(shared, embedded)
  })
  await holds(t, 'on every answer and every call', agreement, RUNS)
  const [embedded, shared] = await Promise.all(services.map(({ api }) => api.stats()))
  t.strictSame([shared.total, shared.byStatus], [embedded.total, embedded.byStatus], 'and on the totals')
})
