import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import t from 'tap'
import { parse } from 'yaml'
import { MINUTE } from '../../src/support/units.ts'
import { freePort } from '../fixtures/free-port.ts'
import { Program } from '../fixtures/program.ts'
import { during, testNeeding } from '../fixtures/suites.ts'
import { startRunning } from '../tools/running.ts'
import { bodyOf, OTHER_SECRET, SECRET, signatureOf } from './fixtures.ts'

const EXAMPLES = resolve(import.meta.dirname, '../../examples')
const PYTHON = { program: 'python3', isInstalled: spawnSync('python3', ['--version']).status === 0 }

/** The example behind the service, under the shop's tools file, but on a free port. */
async function startExample(t, command, args, settings = {}) {
  const HANDLER_PORT = String(await freePort())
  const file = readFileSync(`${EXAMPLES}/shop/tools.yaml`, 'utf8')
  const running = await startRunning(t, settings, parse(file.replaceAll(':3000', `:${HANDLER_PORT}`)))
  const env = { OUTBOUND_SECRET: SECRET, HANDLER_PORT, TOOLHOOK_URL: await running.replicas[0].listen() }
  const example = await during(t, new Program({ command, args, cwd: EXAMPLES, env }))
  await example.until('it listens', () => example.stdout.includes(HANDLER_PORT))
  const start = (name, argumentsJson) => running.start([], { name, argumentsJson, userId: 'sample' })
  const resultOf = async (starting) => {
    const { submission, taken } = await starting
    await submission('delivered')
    return taken()[0]
  }
  return { start, resultOf, url: `http://127.0.0.1:${HANDLER_PORT}` }
}

t.test('the shop', async (t) => {
  const { start, resultOf } = await startExample(t, process.execPath, ['shop/server.ts'])
  const lookup = (order) => resultOf(start('lookup_order', { order }))
  t.strictSame(await lookup('B-40'), { error: 'This customer has no order B-40' })

  const refunds = [
    await start('refund_order', { order: 'A-17', cents: 4000 }),
    await start('refund_order', { order: 'A-17', cents: 1000 }),
  ]
  for (const { execution } of refunds) await execution('held')
  t.strictSame(await lookup('A-17'), { order: 'A-17', item: 'Kettle', paidCents: 4900, refundedCents: 0 })
  for (const [refund, result] of [
    [refunds[0], { order: 'A-17', refundedCents: 4000 }],
    [refunds[1], { error: 'Only 900 cents of A-17 are left to refund' }],
  ]) {
    await refund.decide({ approve: true })
    t.strictSame(await resultOf(refund), result)
  }

  const report = await start('spending_report', undefined)
  t.strictSame(await resultOf(report), { orders: 2, spentCents: 3300 })
  t.match(await report.execution('succeeded', 1), { attempts: [{ status: 202 }] })
})

testNeeding(t, PYTHON, 'the Python handler', async (t) => {
  const rotating = { OUTBOUND_SECRET: `${OTHER_SECRET},${SECRET}` }
  const { start, resultOf, url } = await startExample(t, 'python3', ['-I', '-S', 'python/handler.py'], rotating)
  t.strictSame(await resultOf(start('lookup_order', { order: 'A-17' })), { order: 'A-17', item: 'Kettle' })
  const refused = await start('lookup_order', { order: '東京' })
  t.strictSame(await resultOf(refused), { error: 'There is no such order' })
  await refused.execution('failed')
  t.match(await (await start('spending_report', {})).execution('failed'), { reason: /404/ })

  const body = bodyOf('lookup_order', { order: 'A-17' })
  const statusOf = async (body, headers = signatureOf(body)) =>
    (await fetch(url, { method: 'POST', body, headers })).status
  const stale = { at: new Date(Date.now() - 6 * MINUTE) }
  for (const headers of [{}, signatureOf(body, { secret: OTHER_SECRET }), signatureOf(body, stale)])
    t.equal(await statusOf(body, headers), 401)
  t.equal(await statusOf('{"call": {"toolName": "lookup_order"}}'), 400, 'a notification')
  t.equal(await statusOf(bodyOf('lookup_order', '[]')), 500, 'a tool that raises')
})
