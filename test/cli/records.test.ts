import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { connect } from 'node:net'
import { resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import t from 'tap'
import { clientCall, serverCall } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { unavailable } from '../../src/store/contract.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { runCli } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { stage } from '../gateway/stage.ts'
import { OPERATORS } from '../tools/running.ts'
import { jsonLines } from './fixtures.ts'

const BIN = resolve(import.meta.dirname, '../../dist/cli/main.js')
const PROGRESS_SHOWN = { NODE_OPTIONS: '--import=data:text/javascript,process.stderr.isTTY=true' }

async function served(t) {
  const service = await during(t, startInProcess())
  const url = await service.listen()
  const toolhook = (args, env = {}) => runCli([...args, '--url', url], { ...CREDENTIALS, ...env })
  return { api: service.api, app: service.app, url, toolhook }
}

t.test('finding and exporting', async (t) => {
  const { api, app, url, toolhook } = await served(t)
  const rare = (userId) => api.record(started(serverCall({ userId, argumentsJson: { order: 'A-17\u009b' } })))
  const keys = [await rare('ada'), await rare('ada')]
  for (let n = 0; n < 11; n++) await api.deliver(Array.from({ length: 500 }, () => completed(serverCall())))
  keys.push(await rare('eli'))
  const { calls } = app.finder

  await t.test('a search goes on until it has a page, and shows that on a terminal', async (t) => {
    t.capture(app.finder, 'calls', async function (...args) {
      // Longer than the line takes to be drawn.
      await new Promise((resolve) => setTimeout(resolve, 300))
      return calls.apply(this, args)
    })
    const { stdout, stderr } = await toolhook(['calls', '-q', 'a-17', '--limit', '2', '--json'], PROGRESS_SHOWN)
    t.match(JSON.parse(stdout), { calls: { length: 2, 0: { key: keys[2] }, 1: { key: keys[1] } }, nextCursor: keys[1] })
    t.match(stderr, 'Searching: 1 found')
  })

  await t.test('both commands take the filters', async (t) => {
    const [listed, exported, none, mistyped] = await Promise.all([
      toolhook(['calls', '--user', 'ada', '--since', '1h', '--json']),
      toolhook(['export', '--search', 'a-17', '--until', '2999-01-01']),
      toolhook(['calls', '--user', 'ada', '--anomaly', 'missing-pre-terminal']),
      toolhook(['export', '--since', '2026-02-30']),
    ])
    t.strictSame(
      JSON.parse(listed.stdout).calls.map(({ key }) => key),
      [keys[1], keys[0]],
    )
    t.strictSame(jsonLines(exported.stdout), await Promise.all(keys.toReversed().map((key) => api.call(key))))
    t.notMatch(exported.stdout, '\u009b')
    t.has(none, { code: 0, stdout: '', stderr: 'No call matches.\n' })
    t.match(mistyped, { code: 2, stdout: /^$/, stderr: 'since must be' })
  })

  await t.test('an export that fails does not pass for a whole one', async (t) => {
    let pagesLeft = 0
    t.capture(app.finder, 'calls', function (...args) {
      return pagesLeft-- > 0 ? calls.apply(this, args) : Promise.reject(unavailable('it has gone'))
    })
    t.match(await toolhook(['export']), { code: 3, stdout: /^$/, stderr: 'store_unavailable' })
    pagesLeft = 2
    t.match(await toolhook(['export']), { code: 3, stdout: /^\{"key"/, stderr: /cut off after \d+ calls/ })

    pagesLeft = Number.POSITIVE_INFINITY
    const socket = connect(Number(new URL(url).port), '127.0.0.1')
    socket.write(`GET /v1/export?userId=eli HTTP/1.0\r\nx-api-key: ${CREDENTIALS.API_TOKEN}\r\n\r\n`)
    t.match(await text(socket), /\}\n\r\n0\r\n\r\n$/, "its end is marked even for nginx's HTTP/1.0")
  })
})

t.test('erase', async (t) => {
  const { api, url, toolhook } = await served(t)
  for (const userId of ['ada', 'ada', 'eli']) await api.record(started(serverCall({ userId, conversationKey: userId })))

  async function onTerminal(typed) {
    const env = [`PATH=${process.env.PATH}`, `API_TOKEN=${CREDENTIALS.API_TOKEN}`]
    const command = `'${process.execPath}' '${BIN}' erase --user ada --url ${url}`
    const child = spawn('env', ['-i', ...env, 'script', '-qec', command, '/dev/null'])
    t.teardown(() => child.kill())
    let screen = ''
    child.stdout.on('data', (chunk) => (screen += chunk))
    await until('it asks', () => screen.includes('Erase 2 calls and 0 quarantined deliveries of user "ada"?'))
    child.stdin.write(typed)
    const [code] = await once(child, 'close')
    return { code, screen }
  }

  for (const answer of await Promise.all(['\r', '\x04'].map(onTerminal)))
    t.match(answer, { code: 1, screen: 'Nothing was erased.' })
  const [counted, ...misused] = await Promise.all(
    [['--user', 'ada', '--dry-run'], [], ['--user', ''], ['--user', 'a', '--conversation', 'b']].map((args) =>
      toolhook(['erase', ...args]),
    ),
  )
  t.match(counted, { code: 0, stdout: 'It would erase 2 calls' })
  t.strictSame([misused.map(({ code }) => code), (await api.calls()).length], [[2, 2, 2], 3])

  t.match(await onTerminal(' Yes\r'), { code: 0, screen: 'Erased 2 calls' })
  t.has(await toolhook(['erase', '--conversation', 'eli', '--json']), {
    code: 0,
    stdout: '{"calls":1,"deliveries":0}\n',
  })
  t.strictSame(await api.calls(), [])
})

t.test('under REDACT, an operator reveals a held call, and replays without advice', async (t) => {
  const { service, api } = await stage(t, { OPERATOR_TOKENS: `dana=${OPERATORS.dana}`, REDACT: 'card' })
  const url = await service.listen()
  const key = await api.record(started(clientCall({ name: 'refund', argumentsJson: { card: '4111' } })))
  await api.deliver('{"card": secret}')
  const [revealed, replayed] = await Promise.all(
    [['reveal', key], ['replay']].map((args) => runCli([...args, '--url', url], { API_TOKEN: OPERATORS.dana })),
  )
  t.has(revealed, { code: 0, stdout: '  "card": "4111"\n' })
  t.match(replayed, { code: 1, stdout: /the body is not JSON\n/, stderr: 'under REDACT it needs API_TOKEN' })
})
