import t from 'tap'
import { clientCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { freePort } from '../fixtures/free-port.ts'
import { Program } from '../fixtures/program.ts'
import { launchService } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'

t.test('the example handler', async (t) => {
  const env = { OUTBOUND_SECRET: CREDENTIALS.OUTBOUND_SECRET, HANDLER_PORT: String(await freePort()) }
  const url = `http://127.0.0.1:${env.HANDLER_PORT}`
  const args = ['../../examples/tool-handler.mjs']
  const example = await during(t, new Program({ command: process.execPath, args, cwd: import.meta.dirname, env }))
  await example.until('it listens', () => example.stdout.includes(url))
  const platform = await during(t, Platform.start())
  const { api } = await during(t, launchService({ ...platform.settings, TOOL_HANDLERS: `*=${url}` }))
  const run = async (call) => (await Promise.all([platform.awaitResult(call), api.record(started(call))]))[0]

  const result = await run(clientCall({ name: 'lookup_order', argumentsJson: { order: 'Å-17' } }))
  t.same(result.resultJson, { order: 'Å-17', state: 'shipped' })
  t.equal((await run(clientCall({ name: 'constructor' }))).status, 'FAILED', 'fails an unknown tool')
  const body = JSON.stringify({ call: { toolName: 'lookup_order', argumentsJson: {} } })
  t.equal((await fetch(url, { method: 'POST', body })).status, 401, 'refuses an unsigned request')
})
