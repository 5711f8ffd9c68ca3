// Format 1 kept a pending tool run as a job alone. The recording has three, each a call to `refund`:
//   never-attempted  due, and behind the next under TOOL_CONCURRENCY=1
//   in-request       its handler had the request when the old release was killed
//   waiting          its handler answered 503 once
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { Platform } from '../../src/simulator/platform.ts'
import { startPeer } from '../fixtures/peer.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during, testWithRedis } from '../fixtures/suites.ts'
import { AT_WORK, loadEmbedded, redisFor, startOn } from './recordings.ts'

const RUNS = { requests: 1, state: 'succeeded', outcomeUnknown: false }
const IS_NOT_REPEATED = { requests: 0, state: 'failed', outcomeUnknown: true }

async function fatesOf(t, recording, idempotent) {
  const [platform, handler] = [await during(t, Platform.start()), await during(t, startPeer())]
  const calls = recording.contents.calls.filter(({ toolName }) => toolName === 'refund')
  for (const { toolCallId: id, toolName: name, ...call } of calls) void platform.awaitResult({ ...call, id, name })
  const TOOLS_FILE = join(scratchDir(), 'tools.json')
  writeFileSync(TOOLS_FILE, JSON.stringify({ refund: { url: handler.url, idempotent } }))
  const { api } = await startOn(t, recording, { ...platform.settings, TOOLS_FILE })

  const fates = {}
  for (const { key, toolCallId } of calls) {
    const { execution } = await api.untilCall(key, ({ submission }) => submission?.state === 'delivered')
    const requests = handler.requests.filter(({ body }) => body.call.toolCallId === toolCallId)
    const { resultJson } = platform.applied.find(({ call }) => call.id === toolCallId)
    fates[toolCallId] = {
      requests: requests.length,
      state: execution.state,
      outcomeUnknown: !!resultJson.outcomeUnknown,
    }
    const earlierId = recording.attempted[toolCallId]
    if (earlierId)
      for (const { headers } of requests) t.equal(headers['webhook-id'], earlierId, 'a repeat shows as one')
  }
  return fates
}

async function goOn(t, load) {
  await t.test('only one that was never attempted runs', async (t) => {
    const fates = { 'never-attempted': RUNS, 'in-request': IS_NOT_REPEATED, waiting: IS_NOT_REPEATED }
    t.strictSame(await fatesOf(t, await load(AT_WORK), false), fates)
  })
  await t.test('unless the tool is idempotent', async (t) => {
    const fates = { 'never-attempted': RUNS, 'in-request': RUNS, waiting: RUNS }
    t.strictSame(await fatesOf(t, await load(AT_WORK), true), fates)
  })
}

t.test('pending tool runs of format 1 (embedded)', (t) => goOn(t, loadEmbedded))
testWithRedis(t, 'pending tool runs of format 1 (Redis)', async (t) => goOn(t, (await redisFor(t, 'redis')).load))
