// Default limits in a heap of 256 MiB. Each of these would exhaust it, were memory not bounded in bytes.
import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { serveOnLoopback } from '../../src/simulator/loopback-server.ts'
import { launchService } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { apiHead, sendRaw } from './raw-socket.ts'
import { refused } from './refused.ts'

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n))
const atOnce = (count, work) => Promise.all(times(count, work))
/** One character outside Latin-1 doubles what a string takes. */
const page = (length) => ({ page: `→${'x'.repeat(length)}` })
const EMPTY_OBJECTS = `[${'{},'.repeat(3_400_000)}{}]`
const filled = (body, json) => JSON.stringify(body).replace('"HERE"', json)

/** On a busy machine a large write can miss its deadline, and a sender then tries again. */
async function taken(send) {
  let answer = await send()
  for (let tries = 1; answer.status === 503 && tries < 10; tries++) answer = await send()
  if (answer.status >= 300) throw new Error(`It was answered ${answer.status}: ${answer.text}`)
}

t.test('in a small heap', async (t) => {
  const platform = await during(
    t,
    serveOnLoopback(() => ({ status: 200, body: {} })),
  )
  const survives = (name, work) =>
    t.test(name, async (t) => {
      const service = await launchService({
        UPSTREAM_URL: platform.url,
        UPSTREAM_API_KEY: 'key',
        NODE_OPTIONS: '--max-old-space-size=256',
      })
      await work(t, await during(t, service))
      await t.resolves(
        taken(() => service.api.deliver(started(serverCall()))),
        'and it still takes events',
      )
    })

  await survives('dense bodies', async (t, { api }) => {
    const event = filled(completed(serverCall(), { rows: 'HERE' }), EMPTY_OBJECTS)
    const result = filled(submissionFor(clientCall(), { rows: 'HERE' }), EMPTY_OBJECTS)
    await Promise.all([taken(() => api.deliver(event)), taken(() => api.submit(result))])
    refused(
      t,
      await api.submit(filled({ conversationKey: 'c', results: 'HERE' }, EMPTY_OBJECTS)),
      400,
      'invalid_request',
      /50000 values/,
    )
    const repeated = JSON.stringify(started(serverCall())).replace('"toolCall"', `"toolCall":${EMPTY_OBJECTS},$&`)
    await taken(() => api.deliver(repeated))
  })

  await survives('results that each copy the fields of their request', async (t, { api }) => {
    const results = times(500, (n) => ({ toolCallId: `call_${n}`, toolName: 'tool' }))
    refused(
      t,
      await api.submit({ conversationKey: page(1_000_000).page, results }),
      400,
      'invalid_request',
      /fewer results/,
    )
    const answers = await atOnce(30, (n) => api.submit({ conversationKey: `c${n}`, ...page(16_000), results }))
    t.same(new Set(answers.map(({ status }) => status)), new Set([200, 503]))
  })

  await survives('replays at once', async (t, { api }) => {
    await api.record(completed(serverCall({ conversationKey: undefined }), page(4_000_000)))
    t.same(new Set(await atOnce(40, async () => (await api.post('/v1/quarantine/replay')).status)), new Set([200]))
  })

  await survives('waits for a large call', async (t, { api }) => {
    const key = await api.record(started(serverCall({ userId: page(400_000).page })))
    const statuses = await atOnce(300, async () => (await api.request('GET', `/v1/calls/${key}?wait=2s`)).status)
    t.same(new Set(statuses), new Set([200]))
  })

  await survives('readers that read nothing', async (t, { api, url }) => {
    const stream = await during(t, api.stream({ toolName: 'none' }))
    const beginning = await until('the stream has an id', () => stream.lastEventId)
    for (let n = 0; n < 100; n++) await api.record(completed(serverCall(), page(100_000)))
    for (const head of [apiHead('GET /v1/calls'), apiHead('GET /v1/stream', { 'last-event-id': beginning })])
      await atOnce(60, () => sendRaw(t, url, head))
    t.equal((await api.calls({ limit: '1' })).length, 100, 'small answers go on')
  })

  await survives('strangers who pipeline', async (t, { url }) => {
    await atOnce(40, () => sendRaw(t, url, 'GET /openapi.json HTTP/1.1\r\nhost: x\r\n\r\n'.repeat(1500)))
  })
})
