import { stripVTControlCharacters } from 'node:util'
import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { completed, ended } from '../../src/simulator/deliveries.ts'
import { launchService, runCli, spawnCli } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { fileOf } from './fixtures.ts'

/** Makes the command take its pipe for a terminal, which Node's own `hasColors` then judges. */
const AS_TERMINAL = {
  TERM: 'xterm-256color',
  NODE_OPTIONS:
    "--import=data:text/javascript,import{WriteStream}from'node:tty';" +
    'Object.assign(process.stdout,{isTTY:true,hasColors:WriteStream.prototype.hasColors})',
}

t.test('colour', async (t) => {
  const { api, settings } = await during(t, launchService())
  await api.record(completed(serverCall()))
  const listed = async (env: object, ...args: string[]) =>
    (await runCli(['calls', ...args], { ...settings, ...env })).stdout

  const coloured = await listed(AS_TERMINAL)
  const plain = stripVTControlCharacters(coloured)
  t.match(coloured, '\x1b[32mCOMPLETED', 'on a terminal')
  t.equal(await listed({ ...AS_TERMINAL, NO_COLOR: '1' }), plain, 'not under NO_COLOR')
  t.equal(await listed({ ...AS_TERMINAL, TERM: 'dumb' }), plain, 'not on a dumb terminal')
  t.equal(await listed({ TERM: AS_TERMINAL.TERM }), plain, 'not into a pipe')
  t.notMatch(await listed(AS_TERMINAL, '--json'), '\x1b', 'never in JSON')
})

t.test('text from events cannot command the terminal', async (t) => {
  const { api, settings } = await during(t, launchService())
  const text = 'a\x1b[2J\x9b1m\x07\r\n\x7f\u202e\u2028z'
  const call = serverCall({ id: text, name: text, conversationKey: text, runId: text, argumentsJson: { [text]: text } })
  const delivery = ended(call, { status: 'FAILED', resultJson: { [text]: [text] }, endReason: text })
  const file = fileOf(delivery)

  const tail = await during(t, spawnCli(['tail'], settings))
  await tail.until('it follows', () => tail.stderr.includes('Following'))
  const key = await api.record(delivery)
  await tail.until('it prints the call', () => tail.stdout.endsWith('\n'))

  const outputs = new Map([['tail', tail.output]])
  for (const args of [['calls'], ['calls', 'show', key], ['send', file], ['inspect', file], ['calls', '--json']]) {
    const { stdout, stderr } = await runCli(args, settings)
    outputs.set(args.join(' '), stdout + stderr)
  }
  for (const [command, output] of outputs) {
    t.match(output, 'a\\u001b[2J\\u009b1m', `${command} shows the text`)
    t.notMatch(output, /[^\n -~…]/, 'with nothing unprintable')
  }
  t.equal(JSON.parse(outputs.get('calls --json')).calls[0].toolName, text, 'JSON keeps its value')
})
