import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { Platform } from '../../src/simulator/platform.ts'
import { DAY, HOUR } from '../../src/support/units.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during, testWithRedis } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { assertWhole, FORMATS, loadEmbedded, redisFor, startOn } from './recordings.ts'

async function opensWhole(t, recording) {
  const { contents, notified = {} } = recording
  const [platform, inbox] = [await during(t, Platform.start()), await during(t, startPeer())]
  const notifying = { NOTIFY_URL: inbox.url, NOTIFY_ON: 'call.approval_required' }
  const service = await startOn(t, recording, { ...platform.settings, ...notifying })
  const { api, clock } = service
  await assertWhole(t, service, recording)

  for (const { key, conversationKey, runId, toolCallId, toolName, status, events } of contents.calls) {
    const filters = {
      toolCallId,
      toolName,
      status,
      ...(conversationKey && { conversationKey }),
      ...(runId && { runId }),
    }
    t.ok((await api.calls(filters)).some((call) => call.key === key))
    for (const { body } of events) t.match((await api.deliver(body)).body, { outcome: 'duplicate', callKey: key })
  }
  t.strictSame([platform.requests, inbox.requests], [[], []], 'what was asked to wait still does')

  clock.advance(HOUR / 2)
  await until('the queued result is settled', async () => (await api.stats()).bySubmission.queued === 0)
  const queued = contents.calls.find(({ submission }) => submission?.state === 'queued')
  const isItsResult = ({ endpoint, body }) => endpoint === 'submit' && body.conversationKey === queued.conversationKey
  t.equal(platform.requests.filter(isItsResult).length, 1)
  if (recording.notified) {
    const sent = Object.fromEntries(
      (await inbox.received(2)).map(({ body, headers }) => [body.call.toolCallId, headers['webhook-id']]),
    )
    t.match(sent, { ...notified, 'never-notified': String }, 'notifications go on, under the same webhook-id')
  }

  // Two deliveries without a conversation looked like one. Only their event ids differ, so let those be it.
  await service.restart({ ENVELOPE_CONVERSATION: '/eventId' })
  t.has((await api.post('/v1/quarantine/replay')).body, { moved: 1, remaining: contents.stats.quarantined })
  t.has(await api.stats(), { total: contents.calls.length + 1, withoutConversation: 0 }, 'the kept duplicate is a call')

  clock.advance(30 * DAY)
  await until('every call has expired', async () => (await api.stats()).total === 0)
  t.match(await api.stats(), { tools: { length: 0 }, quarantined: contents.stats.quarantined })
  await service.sweep()
  t.strictSame(
    service.logs.filter(({ level }) => level >= 50),
    [],
  )
}

for (const { name } of readdirSync(FORMATS, { withFileTypes: true }).filter((entry) => entry.isDirectory())) {
  t.test(`format ${name} opens whole (embedded)`, (t) => opensWhole(t, loadEmbedded(name)))

  for (const store of ['redis', 'cluster'].filter((store) => existsSync(join(FORMATS, name, `${store}.json`))))
    testWithRedis(t, `format ${name} opens whole (${store})`, async (t) => {
      const { nodes, load } = await redisFor(t, store)
      await opensWhole(t, await load(name))
      for (const node of nodes) {
        t.notMatch(String(await node.command('KEYS', '*')), /:(calls|conv|family|id|result|run|state|tallies|tool):/)
        t.strictSame(await node.command('ACL', 'LOG'), [])
      }
    })
}
