import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { completed } from '../../src/simulator/deliveries.ts'
import { startPeer } from '../fixtures/peer.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { launchService, runCli, type Settings } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'

for (const [status, complaints] of [
  [200, 0],
  [400, 1],
])
  t.test(`SIGTERM sends the spans, and an answer of ${status} costs ${complaints} log line(s)`, async (t) => {
    const collector = await during(
      t,
      startPeer(() => ({ status, body: complaints ? 'private-answer' : '' })),
    )
    const service = await during(t, launchService({ OTEL_EXPORTER_OTLP_ENDPOINT: collector.url }))
    await service.api.record(completed(serverCall({ name: 'search' })))
    t.match(await service.stop(), { code: 0 })
    t.match(collector.requests, [{ text: 'execute_tool search' }])
    t.equal(service.logs.filter(({ msg }) => msg === 'could not export spans').length, complaints)
    t.notMatch(service.output, 'private-answer')
  })

t.test('a bad setting stops the start', async (t) => {
  const collector = await during(t, startPeer())
  for (const [name, value] of [
    ['OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'not a URL'],
    ['OTEL_EXPORTER_OTLP_PROTOCOL', 'grpc'],
    ['OTEL_TRACES_SAMPLER', 'sometimes'],
  ]) {
    const { code, stderr } = await runCli(['serve'], {
      PORT: '0',
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      [name]: value,
    })
    t.equal(code, 1)
    t.match(stderr, name)
  }
})

t.test('the SDK is loaded only when traces are on', async (t) => {
  const collector = await during(t, startPeer())
  async function loadsSdk(settings: Settings): Promise<boolean> {
    const dir = scratchDir()
    const [probe, loaded] = [join(dir, 'probe.cjs'), join(dir, 'loaded')]
    const hook = `(url, _, next) => (fs.appendFileSync(${JSON.stringify(loaded)}, url), next(url))`
    writeFileSync(probe, `const fs = require('fs'); require('module').registerHooks({ load: ${hook} })`)
    await (await during(t, launchService({ ...settings, NODE_OPTIONS: `--require=${probe}` }))).stop()
    return /@opentelemetry\/(sdk|exporter)/.test(readFileSync(loaded, 'utf8'))
  }
  const on = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url }
  t.equal(await loadsSdk(on), true)
  t.equal(await loadsSdk({}), false)
  t.equal(await loadsSdk({ ...on, OTEL_SDK_DISABLED: 'true' }), false)
  t.equal(await loadsSdk({ ...on, OTEL_TRACES_EXPORTER: 'none' }), false)
})
