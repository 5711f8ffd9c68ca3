import t from 'tap'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { runCli, spawnCli } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { startRunning } from '../tools/running.ts'

t.test('executions', async (t) => {
  const { replicas, start, run } = await startRunning(t, {}, { refund: { approval: true }, '*': {} })
  const url = await replicas[0].listen()
  const toolhook = (...args: string[]) => runCli([...args, '--url', url], CREDENTIALS)
  const tail = await during(t, spawnCli(['tail', '--url', url], CREDENTIALS))
  await tail.until('it follows', () => tail.stderr.includes('Following'))

  const failed = await start([{ status: 429 }, { status: 422, body: 'No such\r\norder \u001b[2J' }], { name: 'refund' })
  await failed.decide({ approve: true, reason: 'asked twice' })
  await failed.submission('delivered')
  await run()

  const { stdout } = await toolhook('calls', 'show', failed.key)
  t.match(stdout, /Execution\n +state +failed\n +reason +the tool handler answered 422\n/)
  t.match(stdout, /decision +approved by dana at \S+Z\n +because +asked twice\n/)
  t.match(stdout, /Attempts\n +\S+Z +429 after \d+ms\n +\S+Z +422 after \d+ms: No such order /)
  t.notOk(stdout.includes('\u001b'), "a handler's words stay text")

  const listed = await toolhook('calls', '--execution', 'Failed')
  t.match(listed.stdout, new RegExp(`^KEY.*\\n${failed.key} .* tool failed, result delivered\\n$`))
  t.match(await toolhook('calls', '--execution', 'broken'), { code: 2, stderr: 'held, queued' })

  await tail.until('it prints the failure', () => /tool\.failed.*\n/.test(tail.stdout))
  t.match(tail.stdout, new RegExp(`tool\\.failed +${failed.key} +refund .* the tool handler answered 422\\n`))
})
