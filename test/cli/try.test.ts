import { Webhook } from 'standardwebhooks'
import t from 'tap'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { freePort } from '../fixtures/free-port.ts'
import { runCli } from '../fixtures/service.ts'
import { DEFERRED, DONE, startRunning } from '../tools/running.ts'

const { OUTBOUND_SECRET } = CREDENTIALS
const gone = { url: `http://127.0.0.1:${await freePort()}` }
const TOOLS = { lookup_order: {}, refund: { approval: true }, gone, photo: null }
const { handler, replicas, respond, run, withTools } = await startRunning(t, {}, TOOLS)
const env = { OUTBOUND_SECRET, ...withTools(TOOLS) }

async function trying(args, answer = DONE, settings = env) {
  const before = handler.requests.length
  handler.respond = () => answer
  const trial = await runCli(['try', ...args], settings)
  handler.respond = respond
  return { ...trial, requests: handler.requests.slice(before) }
}

t.test('it reports what the service makes of the same answer', async (t) => {
  const refusal = { status: 200, headers: { 'toolhook-outcome': 'failed' }, body: { error: 'No' } }
  for (const answer of [{ status: 200, body: {} }, refusal, { status: 422, body: { why: 1 } }, { status: 502 }]) {
    const real = await run([answer])
    const { state, reason, attempts } = (await real.shown()).execution
    const { code, stdout } = await trying(['lookup_order', '--json'], answer)
    const { result, ...report } = JSON.parse(stdout)
    t.hasStrict(report, { state, reason, status: answer.status, detail: attempts[0].detail, wouldRetry: false })
    t.strictSame([[result.resultJson], code], [real.taken(), state === 'failed' ? 1 : 0])
  }
})

t.test("it sends the service's request, with every digit", async (t) => {
  const real = (await run()).requests()[0]
  const args = '{"id": 9007199254740993, "note": "$& é"}'
  const answer = { status: 200, body: '[9007199254740995, "\u009b"]' }
  const { stdout, requests } = await trying(['lookup_order', ` ${args}\r\n`, '--user', 'dana'], answer)
  const [{ text, headers, body }] = requests
  new Webhook(OUTBOUND_SECRET).verify(text, headers)
  t.match(text, `"argumentsJson":${args}`)
  t.strictSame([headers, body.call].map(Object.keys), [real.headers, real.body.call].map(Object.keys))
  t.match(body.call, { userId: 'dana', isClientTool: true, status: 'EXECUTING', execution: { state: 'running' } })
  t.match(stdout, /succeeded.*record COMPLETED:\n\{"result":\[9007199254740995, "\\u009b"\]\}\n$/s)
})

t.test('a tool that needs approval runs only with --yes', async (t) => {
  t.match(await trying(['refund']), { code: 2, stderr: /--yes/, requests: { length: 0 } })
  const { code, stdout, requests } = await trying(['refund', '--yes'], DEFERRED)
  t.match({ code, stdout }, { code: 0, stdout: /deferred.*nothing until the callback/s })
  t.match(requests[0].body.call.execution.decision, { approved: true, by: 'toolhook try' })
})

t.test('it says what is wrong', async (t) => {
  for (const [args, expected, settings] of [
    [['gone'], { code: 1, stdout: /127.0.0.1:\d+\n.*ECONNREFUSED.*would try again.*record FAILED/s }],
    [['photo'], { code: 1, stderr: /TOOLS_FILE gives photo no handler/ }],
    [['refund'], { code: 1, stderr: /Set TOOLS_FILE or TOOL_HANDLERS/ }, {}],
    [['refund'], { code: 1, stderr: /^OUTBOUND_SECRET must be set, as TOOLS_FILE is\n$/ }, withTools(TOOLS)],
    [['lookup_order', '["A-17"]'], { code: 2, stderr: /JSON object/ }],
    [['lookup_order', '{"a": 1}, "b": {}'], { code: 2, stderr: /JSON object/ }],
  ])
    t.match(await trying(args, DONE, settings), { ...expected, requests: { length: 0 } }, args.join(' '))
})

t.test("nor do the other commands need the platform's settings, where they share a tools file", async (t) => {
  t.match(await runCli(['calls', '--url', await replicas[0].listen()], { ...CREDENTIALS, ...env }), { code: 0 })
})
