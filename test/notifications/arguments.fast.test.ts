import t from 'tap'
import { clientCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { startPeer } from '../fixtures/peer.ts'
import { during } from '../fixtures/suites.ts'
import { stage } from '../gateway/stage.ts'

t.test("a held call's notification has only the arguments under show, escaped and masked", async (t) => {
  const inbox = await during(t, startPeer())
  const { api } = await stage(t, {
    NOTIFY_URL: inbox.url,
    NOTIFY_ON: 'call.approval_required,call.started',
    REDACT: 'card',
  })
  const note = `<!channel> \`pay\`\n\u202e${'x'.repeat(400)}`
  const argumentsJson = { note, amount: JSON.rawJSON('9007199254740993'), card: '4111', payee: { amount: 'private' } }
  await api.record(started(clientCall({ name: 'refund', argumentsJson })))
  const byType = Object.groupBy(await inbox.received(2), ({ body }) => body.type)
  const [{ text, body }] = byType['call.approval_required']
  t.strictSame(body.text.split('\n').slice(1), [
    '`amount`: `9007199254740993`',
    `\`note\`: \`&lt;!channel&gt; 'pay' ${'x'.repeat(282)}…\``,
    '`card`: `[redacted]`',
  ])
  t.match(text, `"arguments":{"amount":9007199254740993,"note":${JSON.stringify(note)},"card":"[redacted]"}}}`)
  t.notMatch(byType['call.started'][0].text, /arguments|amount/)
})
