import { readFileSync } from 'node:fs'
import t from 'tap'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { freePort } from '../fixtures/free-port.ts'
import { startPeer } from '../fixtures/peer.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { runCli, spawnCli } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'

const readText = (path: string): string => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')
const COMMANDS = ['serve', 'demo', 'send', 'calls list', 'calls show', 'tail', 'replay', 'inspect']

t.test('--version', async (t) => {
  t.has(await runCli(['--version']), { code: 0, stdout: `${JSON.parse(readText('package.json')).version}\n` })
})

t.test('--help, whose options the docs all name', async (t) => {
  const overview = await runCli(['--help'])
  t.match(overview, { code: 0, stdout: /Exit codes/ })
  const docs = readText('docs/cli.md')
  for (const command of COMMANDS) {
    const words = command.split(' ')
    t.match(overview.stdout, new RegExp(`^  ${words[0]} `, 'm'))
    const { code, stdout } = await runCli([...words, '--help'])
    t.match({ code, stdout }, { code: 0, stdout: `Usage: toolhook ${command} ` })
    const undocumented = stdout.match(/--[a-z-]+/g).filter((option) => !docs.includes(option))
    t.strictSame(undocumented, [])
  }
})

t.test('bad usage is exit code 2, with the cause on standard error', async (t) => {
  const env = { ...CREDENTIALS, PORT: String(await freePort()) }
  for (const [args, cause] of [
    [[], 'Usage: toolhook'],
    [['sevre'], 'Did you mean serve?'],
    [['tail', '--follow'], '--follow'],
    [['calls', 'show'], 'key'],
    [['calls', '--url', 'nowhere'], '--url'],
    [['demo', '--port', '70000'], '--port'],
    [['send', '--sample', 'other'], 'completed, failed'],
    [['send', '--sample', 'failed', 'event.json'], 'not both'],
    [['inspect', '-H', 'no-colon', 'event.json'], 'name: value'],
  ] as const)
    t.match(await runCli(args, env), { code: 2, stdout: /^$/, stderr: cause }, `toolhook ${args.join(' ')}`)
})

t.test('a bad setting is exit code 1', async (t) => {
  for (const command of ['serve', 'calls'])
    t.match(await runCli([command], { RETENTION: 'long' }), { code: 1, stderr: /^RETENTION [^\n]+\n$/ })
})

t.test('no service is exit code 3', async (t) => {
  const env = { ...CREDENTIALS, PORT: String(await freePort()) }
  for (const command of ['send', 'calls', 'tail', 'replay'])
    t.match(await runCli([command], env), { code: 3, stderr: 'Start toolhook serve' }, command)
})

t.test('another server is told from toolhook, and the password in --url is not printed', async (t) => {
  const proxy = await during(
    t,
    startPeer(() => ({ status: 502, body: '<h1>Bad Gateway</h1>' })),
  )
  const url = `${proxy.url.replace('//', '//me:hunter2@')}/prefix`
  t.has(await runCli(['calls', '--url', url], CREDENTIALS), {
    code: 3,
    stderr: `${proxy.url}/prefix/ answered 502, but not as toolhook does.\n`,
  })
  t.match(proxy.requests, [{ path: '/prefix/v1/calls', headers: { authorization: `Basic ${btoa('me:hunter2')}` } }])
})

t.test('so is one that answers 200 with JSON of its own', async (t) => {
  const other = await during(
    t,
    startPeer(() => ({ status: 200, body: { ok: true } })),
  )
  const stderr = `${other.url}/ answered 200, but not as toolhook does.\n`
  for (const command of ['send', 'calls', 'calls --json', 'calls show key', 'tail', 'replay'])
    t.has(
      await runCli([...command.split(' '), '--url', other.url], CREDENTIALS),
      { code: 1, stdout: '', stderr },
      command,
    )
})

t.test('with no settings, the commands find what serve generated', async (t) => {
  const [env, cwd] = [{ PORT: String(await freePort()) }, scratchDir()]
  t.match(await runCli(['calls'], env, cwd), { code: 4, stderr: 'API_TOKEN is not set' })
  const serve = await during(t, spawnCli(['serve'], env, cwd))
  await serve.until('it is ready', () => serve.stdout.includes('"msg":"ready"'))
  t.match(await runCli(['calls'], env, cwd), { code: 0, stdout: /^$/, stderr: 'No calls yet' })
  t.match(await runCli(['send'], env, cwd), { code: 0, stdout: /status +COMPLETED/ })
  const withReadToken = { ...env, API_READ_TOKEN: 'a-token-that-only-reads' }
  t.match(await runCli(['replay'], withReadToken, cwd), { code: 0 }, 'a read token does not hide the generated one')
  t.match(await serve.stop(), { code: 0 })
})
