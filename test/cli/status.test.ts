import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { startRedis } from '../fixtures/redis.ts'
import { runCli } from '../fixtures/service.ts'
import { during, testWithRedis } from '../fixtures/suites.ts'

testWithRedis(t, 'status', async (t) => {
  const redis = await during(t, startRedis())
  const service = await during(t, startInProcess(redis.settings))
  const url = await service.listen()
  const status = (...args) => runCli(['status', '--url', url, ...args], CREDENTIALS)

  await service.api.record(started(serverCall()))
  await service.api.deliver({ eventType: 'llm.\u001b[2Jother' })
  t.match(await status(), { code: 0, stdout: /ready\nCalls +1\nOpen +1\n.*llm\.\\u001b\[2Jother\nNo problems/s })

  await service.api.deliver(started(serverCall()), { 'webhook-signature': 'v1,AAAA' })
  t.match(await status(), { code: 1, stdout: /deliveries_refused +1 in the last hour.*\n.*Check WEBHOOK_SECRET/ })

  await redis.close()
  const { code, stdout } = await status('--json')
  t.equal(code, 1)
  t.match(JSON.parse(stdout), { ready: false, counts: null, problems: [{ code: 'store_unwritable' }, { count: 1 }] })
})
