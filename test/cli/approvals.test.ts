import t from 'tap'
import { clientCall, serverCall } from '../../src/simulator/calls.ts'
import { approvalRequired, started } from '../../src/simulator/deliveries.ts'
import { inSeconds } from '../fixtures/deployment.ts'
import { runCli } from '../fixtures/service.ts'
import { stage } from '../gateway/stage.ts'
import { jsonLines } from './fixtures.ts'

const DANA = 'the-token-of-dana-the-operator'

t.test('an operator decides from the command line', async (t) => {
  const OPERATOR_TOKENS = `dana=${DANA}`
  const { service, api, platform, handler } = await stage(t, { OPERATOR_TOKENS, REDACT: 'card' })
  const url = await service.listen()
  const toolhook = (...args) => runCli([...args, '--url', url], { API_TOKEN: DANA, OPERATOR_TOKENS })
  const long = 'x'.repeat(5000)
  const argumentsJson = {
    long,
    amount: JSON.rawJSON('9007199254740993'),
    card: '4111',
    'a\u001b': '\u009b2J\u202e\u200b\u{e0041}',
  }
  const calls = [clientCall({ name: 'refund', argumentsJson }), clientCall({ name: 'refund' })]
  const results = calls.map((call) => platform.awaitResult(call))
  const [first, second] = [await api.record(started(calls[0])), await api.record(started(calls[1]))]
  const stale = await api.record(approvalRequired(serverCall(), inSeconds(-60)))
  await service.sweep()

  const [listed, revealed, overdue] = await Promise.all([
    toolhook('approvals'),
    toolhook('approvals', '--reveal'),
    toolhook('approvals', '--overdue', '--json'),
  ])
  const shown = `  "long": "${long}"\n  "amount": 9007199254740993\n  "card": "[redacted]"\n  "a\\u001b": "\\u009b2J\\u202e\\u200b\\udb40\\udc41"\n`
  for (const part of [shown, `toolhook approve ${first}`, second]) t.match(listed.stdout, part)
  t.notMatch(listed.stdout, stale)
  t.match(revealed.stdout, '"card": "4111"')
  t.match(jsonLines(overdue.stdout), [{ calls: [{ key: stale }] }])

  const [approved, denied, dismissed] = await Promise.all([
    toolhook('approve', first),
    toolhook('deny', second, '--reason', 'Over the limit'),
    toolhook('dismiss', stale),
  ])
  t.has(approved, { code: 0, stdout: `Approved refund as dana\n${shown}` })
  t.match([denied, dismissed], [{ code: 0 }, { code: 0 }])
  t.match(await Promise.all(results), [{ resultJson: { done: true } }, { resultJson: { reason: 'Over the limit' } }])
  t.equal(handler.requests.length, 1)
  t.match(await api.call(stale), { dismissed: true })

  const [late, none] = await Promise.all([toolhook('approve', second), toolhook('approvals')])
  t.match(late, { code: 1, stderr: /dana has denied this call already/ })
  t.has(none, { code: 0, stdout: '', stderr: 'No call awaits a decision.\n' })
})
