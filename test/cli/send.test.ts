import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { launchService, runCli } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { fileOf, jsonLines } from './fixtures.ts'

t.test('send', async (t) => {
  const { api, settings, url } = await during(t, launchService())

  await t.test('posts each kind of sample', async (t) => {
    const kinds = {
      completed: 'COMPLETED',
      failed: 'FAILED',
      executing: 'EXECUTING',
      approval: 'REQUIRES_CONFIRMATION',
    }
    for (const [kind, status] of Object.entries(kinds)) {
      const [{ callKey }] = jsonLines((await runCli(['send', '--sample', kind, '--json'], settings)).stdout)
      t.has(await api.call(callKey), { status, isClientTool: false })
    }
  })

  await t.test('posts files in order, and links to their call', async (t) => {
    const call = serverCall()
    const file = fileOf(started(call))
    const { code, stdout } = await runCli(['send', file, file], settings)
    const [{ key }] = await api.calls({ toolCallId: call.id })
    t.equal(code, 0)
    t.match(stdout, `recorded  ${key}  ${file}\nduplicate  ${key}  ${file}\n`)
    t.match(stdout, `${url}/#/calls/${key}`)
  })

  await t.test('gives the outcome of each event of a batch, and fails if one is quarantined', async (t) => {
    const file = fileOf({ events: [started(serverCall()), null] })
    t.match(await runCli(['send', file], settings), {
      code: 1,
      stdout: /^recorded .*\[0]\nquarantined .*\[1]\n$/,
      stderr: 'toolhook inspect',
    })
  })

  await t.test('stops at a file that is refused, and names it', async (t) => {
    const [bad, after] = [fileOf('{"toolCall":'), serverCall()]
    const outcome = await runCli(['send', bad, fileOf(started(after))], settings)
    t.match(outcome, { code: 1, stderr: `${bad}: invalid_event` })
    t.strictSame(await api.calls({ toolCallId: after.id }), [])
    t.match(await runCli(['send', 'absent.json'], settings), { code: 1, stderr: 'absent.json cannot be read' })
  })

  await t.test('a wrong secret is exit code 4, but a wrong token only hides the call', async (t) => {
    const WEBHOOK_SECRET = `whsec_${btoa('some other secret of its own')}`
    t.match(await runCli(['send'], { ...settings, WEBHOOK_SECRET }), { code: 4, stderr: 'WEBHOOK_SECRET' })
    const API_TOKEN = 'some-other-long-token'
    t.match(await runCli(['send'], { ...settings, API_TOKEN }), { code: 0, stderr: 'cannot be shown' })
  })
})

for (const scheme of [{ WEBHOOK_SCHEME: 'hmac', WEBHOOK_SIGNATURE_HEADER: 'x-signature' }, { WEBHOOK_SCHEME: 'token' }])
  t.test(`send follows the ${scheme.WEBHOOK_SCHEME} scheme and the envelope settings`, async (t) => {
    const envelope = { ENVELOPE_PAYLOAD: '/a/b', ENVELOPE_CONVERSATION: 'header:x-thread' }
    const { api, settings } = await during(t, launchService({ ...scheme, ...envelope }))
    t.match(await runCli(['send', '-H', 'X-Thread: mine'], settings), { code: 0 })
    t.has(await api.calls(), [{ status: 'COMPLETED', conversationKey: 'mine' }])
  })
