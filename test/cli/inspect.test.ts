import t from 'tap'
import { serverCall } from '../../src/simulator/calls.ts'
import { started } from '../../src/simulator/deliveries.ts'
import { launchService, runCli } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { fileOf } from './fixtures.ts'

const call = serverCall({ argumentsJson: { conversation_id: 'only an argument' } })
const usual = started(call)
const unusual = { kind: usual.eventType, message: { body: usual.payload }, meta: { thread: { id: 'c7' } } }

t.test('inspect tells what would become of a delivery', async (t) => {
  const { code, stdout } = await runCli(['inspect', fileOf(usual)])
  t.equal(code, 0)
  t.match(stdout, new RegExp(`^This delivery would be recorded\\n.*conversation +${call.conversationKey}\\n`, 's'))
  t.notMatch(stdout, 'ENVELOPE_')
  t.match(await runCli(['inspect', fileOf({ type: 'llm.other' })]), { code: 0, stdout: 'ignored' })
  t.match(await runCli(['inspect', fileOf('{')]), { code: 1, stdout: 'quarantined' })
  t.match(await runCli(['inspect', '-']), { code: 1, stdout: 'quarantined' }, 'an empty standard input')
  t.match(await runCli(['inspect', fileOf(usual)], { MAX_BODY_BYTES: '1024' }), { code: 0 })
  t.match(await runCli(['inspect', fileOf(' '.repeat(1025))], { MAX_BODY_BYTES: '1024' }), {
    code: 1,
    stderr: 'MAX_BODY_BYTES',
  })
})

t.test('inspect tells of each event of a batch, and advises on the one that needs it', async (t) => {
  const file = fileOf([usual, { type: 'llm.other' }, { message: usual.payload }])
  t.match(await runCli(['inspect', file, '-H', 'X-Thread: c1']), {
    code: 1,
    stdout: /0 +call_\w+ +recorded\n +1 +ignored.*\n +2 +quarantined.*PAYLOAD=\/message\n.*=header:x-thread\n/s,
  })
  t.hasStrict(JSON.parse((await runCli(['inspect', '--json', file])).stdout), {
    outcomes: [{ outcome: 'recorded' }, { outcome: 'ignored' }, { outcome: 'quarantined' }],
    suggestions: [{ setting: 'ENVELOPE_PAYLOAD', place: '/message' }],
  })
})

t.test('the settings that inspect prints let replay empty the quarantine', async (t) => {
  const service = await during(t, launchService({ API_READ_TOKEN: 'a-token-that-only-reads' }))
  const file = fileOf(unusual)
  t.match(await runCli(['send', file], service.settings), { code: 1, stderr: 'toolhook inspect' })
  t.match(await runCli(['replay'], service.settings), {
    code: 1,
    stdout: /^Nothing changed.*still in quarantine +1\n.*toolCall.*ENVELOPE_PAYLOAD=\/message\/body/s,
  })
  t.match(await runCli(['replay'], { ...service.settings, API_TOKEN: '' }), { code: 4, stderr: 'needs API_TOKEN' })

  const { code, stdout } = await runCli(['inspect', file])
  const printed = Object.fromEntries(Array.from(stdout.matchAll(/^ +(ENVELOPE_\w+)=(.*)$/gm), (line) => line.slice(1)))
  t.equal(code, 1)
  t.strictSame(printed, {
    ENVELOPE_PAYLOAD: '/message/body',
    ENVELOPE_EVENT_NAME: '/kind',
    ENVELOPE_CONVERSATION: '/meta/thread/id',
  })

  await service.restart(printed)
  const replay = await runCli(['replay', '--json'], service.settings)
  t.equal(replay.code, 0)
  t.has(JSON.parse(replay.stdout), { replayed: 1, remaining: 0 })
  t.has(await service.api.calls(), [{ toolCallId: call.id, conversationKey: 'c7' }])
})
