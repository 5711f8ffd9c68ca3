import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { TERMINAL_STATUSES } from '../../src/platform/wire.ts'
import { ApiClient, CREDENTIALS } from '../fixtures/api-client.ts'
import { freePort } from '../fixtures/free-port.ts'
import { startPeer } from '../fixtures/peer.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { runCli, spawnCli } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'

/** What is in a temporary directory, but for Node's compile cache, which every command shares. */
const leftIn = (dir) => readdirSync(dir).filter((name) => name !== 'node-compile-cache')

t.test('the demo', async (t) => {
  const [cwd, TMPDIR] = [scratchDir(), scratchDir()]
  const usersOwn = await during(t, startPeer())
  writeFileSync(join(cwd, '.env'), `NOTIFY_URL=${usersOwn.url}\nDATA_DIR=${cwd}/data\n`)
  const env = { TMPDIR, NODE_ENV: 'production', UPSTREAM_URL: usersOwn.url, OTEL_EXPORTER_OTLP_ENDPOINT: usersOwn.url }
  const demo = await during(t, spawnCli(['demo'], env, cwd))
  await demo.until('it prints a link', () => demo.stdout.includes('#token='))
  const [, url, token] = demo.stdout.match(/(http:\/\/127\.0\.0\.1:\d+)\/#token=(\w+)/)
  const api = new ApiClient(url, { ...CREDENTIALS, API_TOKEN: token })
  const firstCall = (filters, holds = (_call) => true) =>
    until(`a call has ${JSON.stringify(filters)} and ${holds}`, async () => (await api.calls(filters)).find(holds))

  await t.test('gives every page something to show', async (t) => {
    for (const status of ['EXECUTING', 'REQUIRES_CONFIRMATION', ...TERMINAL_STATUSES]) {
      t.ok(await firstCall({ status }), status)
    }
    for (const anomaly of ['missing_pre_terminal', 'conflicting_events']) {
      t.ok(await firstCall({}, ({ anomalies }) => anomalies.includes(anomaly)), anomaly)
    }
    t.ok(await firstCall({ overdue: 'true' }), 'an overdue call')
    t.ok(await firstCall({ submission: 'delivered', status: 'COMPLETED' }), 'a tool that the handler ran')
    t.ok(await firstCall({ submission: 'delivered' }, ({ submission }) => submission.attempts > 1), 'an outage')
    t.match((await api.get('/metrics')).text, /toolhook_deliveries_total\{outcome="duplicate"\} [1-9]/)
    const { tools, quarantined } = await api.stats()
    t.ok(tools.length >= 6, 'several tools')
    t.equal(quarantined, 1)
  })

  await t.test('lets a visitor retry the rejected result', async (t) => {
    const { key } = await firstCall({ submission: 'rejected' })
    t.match(await api.post(`/v1/calls/${key}/retry`), { status: 202 })
    t.match(await api.untilCall(key, ({ phase }) => phase === 'terminal'), { submission: { state: 'delivered' } })
  })

  await t.test('lets a visitor decide an approval', async (t) => {
    const { key, approvalUrl } = await firstCall({ status: 'REQUIRES_CONFIRMATION', overdue: 'true' })
    t.match(await (await fetch(approvalUrl)).text(), /<button name="decision" value="deny">/)
    await fetch(approvalUrl, { method: 'POST', body: new URLSearchParams({ decision: 'deny' }) })
    t.match(await api.untilCall(key, ({ phase }) => phase === 'terminal'), { status: 'CANCELLED' })
  })

  await t.test('has a refund that runs once a visitor approves it', async (t) => {
    const { key } = await firstCall({ execution: 'held', toolName: 'refund_order' })
    t.match(await api.post(`/v1/calls/${key}/decision`, { approve: true }), { status: 200 })
    t.match(await api.untilCall(key, ({ phase }) => phase === 'terminal'), { status: 'COMPLETED' })
  })

  await t.test('has a failing tool, a deferred one, and one that only the listing showed', async (t) => {
    const failed = await firstCall({ execution: 'failed', toolName: 'add_loyalty_points' })
    t.match(failed.execution.attempts, [{ status: 500, detail: /has expired/ }])
    t.ok(await firstCall({ toolName: 'export_invoices' }, ({ execution }) => execution.attempts[0]?.status === 202))
    t.ok(await firstCall({ toolName: 'lookup_order', anomaly: 'missing_pre_terminal' }, ({ execution }) => execution))
  })

  await t.test("leaves nothing behind, and has used none of the user's settings", async (t) => {
    t.equal(leftIn(TMPDIR).length, 1, 'its data is in the temporary directory')
    t.match(await demo.stop('SIGINT'), { code: 0 })
    t.equal(demo.stderr, '')
    t.strictSame(leftIn(TMPDIR), [])
    t.strictSame(readdirSync(cwd), ['.env'])
    t.strictSame(usersOwn.requests, [])
  })
})

t.test('--port and --json', async (t) => {
  const port = await freePort()
  const demo = await during(t, spawnCli(['demo', '--json', '--port', String(port)], { TMPDIR: scratchDir() }))
  await demo.until('it prints a line', () => demo.stdout.endsWith('\n'))
  const { link, url, token } = JSON.parse(demo.stdout)
  t.equal(url, `http://127.0.0.1:${port}`)
  t.equal(link, `${url}/#token=${token}`)

  const TMPDIR = scratchDir()
  const second = await runCli(['demo', '--port', String(port)], { TMPDIR })
  t.not(second.code, 0, 'a port that is taken stops a second demo')
  t.match(second.stderr, String(port))
  t.strictSame(leftIn(TMPDIR), [])
})
