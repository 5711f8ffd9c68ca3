import { cpSync, readFileSync } from 'node:fs'
import t from 'tap'
import { Platform } from '../../src/simulator/platform.ts'
import { FORMAT_VERSION } from '../../src/store/contract.ts'
import { isRecord } from '../../src/support/json/values.ts'
import { hoursLater } from '../fixtures/deployment.ts'
import { startRedis } from '../fixtures/redis.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { launchService } from '../fixtures/service.ts'
import { during, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { contentsOf } from './formats/contents.ts'

const HOUR = 3_600_000
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'))

/** A later release may add fields, but no item to a list. */
function withFieldsOf(recorded, found) {
  if (Array.isArray(found)) return found.map((item, n) => withFieldsOf(recorded?.[n], item))
  if (!isRecord(recorded) || !isRecord(found)) return found
  return Object.fromEntries(Object.keys(recorded).map((key) => [key, withFieldsOf(recorded[key], found[key])]))
}

async function opensWhole(t, settings, { recordedAt, contents }) {
  const after = (hours) => hoursLater((recordedAt - Date.now()) / HOUR + hours)
  const platform = await during(t, Platform.start())
  // A token, unlike a signature, does not mind that the service's clock is in the past.
  const WEBHOOK_SECRET = 'a-webhook-token-for-the-tests'
  const service = await during(
    t,
    launchService({ ...settings, ...platform.settings, WEBHOOK_SCHEME: 'token', WEBHOOK_SECRET, ...after(0) }),
  )
  const { api } = service
  // Format 1 gave percentiles within 10%. Once its calls are migrated, each tool's is the very time of its one call.
  for (const tool of contents.stats.tools) {
    const call = contents.calls.find(({ toolName, executionTimeMs }) => toolName === tool.toolName && executionTimeMs)
    tool.p50Ms = tool.p95Ms = Number(call.executionTimeMs)
  }
  await until('every call is migrated', async () => {
    const { byTool, total } = await api.stats()
    return byTool.reduce((sum, tool) => sum + tool.total, 0) === total
  })
  t.strictSame(withFieldsOf(contents, await contentsOf(api)), contents)

  for (const { key, toolCallId, toolName, status, events } of contents.calls) {
    t.ok((await api.calls({ toolCallId, toolName, status })).some((call) => call.key === key))
    for (const { body } of events) {
      const answer = await api.post('/webhooks', body, { authorization: `Bearer ${WEBHOOK_SECRET}` })
      t.strictSame(answer.body, { outcome: 'duplicate', callKey: key })
    }
  }

  // Two deliveries without a conversation looked like one. Only their event ids differ, so let those be it.
  await service.restart({ ENVELOPE_CONVERSATION: '/eventId' })
  t.has((await api.post('/v1/quarantine/replay')).body, { moved: 1, remaining: 1 })
  t.has(await api.stats(), { total: contents.calls.length + 1, withoutConversation: 0 }, 'the kept duplicate is a call')

  await service.restart(after(0.5))
  await until('the queued result is settled', async () => (await api.stats()).bySubmission.queued === 0)
  t.strictSame(
    platform.requests.map(({ endpoint }) => endpoint),
    ['submit'],
  )
  await service.restart(after(30 * 24))
  await until('every call has expired, and left its indexes', async () => (await api.stats()).total === 0)
}

for (let format = 1; format <= FORMAT_VERSION; format++) {
  const recorded = `${import.meta.dirname}/formats/${format}`

  t.test(`a journal of format ${format} opens whole`, async (t) => {
    const DATA_DIR = scratchDir()
    cpSync(`${recorded}/embedded`, DATA_DIR, { recursive: true })
    await opensWhole(t, { DATA_DIR }, readJson(`${recorded}/embedded.expected.json`))
  })

  testWithRedis(t, `Redis keys of format ${format} open whole`, async (t) => {
    const redis = await during(t, startRedis())
    for (const [name, ...args] of readJson(`${recorded}/redis.json`)) await redis.command(name, ...args)
    await opensWhole(t, redis.settings, readJson(`${recorded}/redis.expected.json`))
    t.notMatch(String(await redis.command('KEYS', '*')), /:(calls|conv|family|id|result|run|state|tallies|tool):/)
  })
}
