import t from 'tap'
import { clientCall, serverCall } from '../../src/simulator/calls.ts'
import { approvalRequired, completed, started } from '../../src/simulator/deliveries.ts'
import { startPeer } from '../fixtures/peer.ts'
import { launchService, runCli, spawnCli } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { jsonLines } from './fixtures.ts'

t.test('calls', async (t) => {
  const { api, settings } = await during(t, launchService())
  const calls = (...args: string[]) => runCli(['calls', ...args], settings)
  const [search, lookup] = [serverCall({ name: 'search', runId: 'r2' }), clientCall({ name: 'lookup' })]
  const done = await api.record(JSON.stringify(completed(search, { n: 'N' })).replace('"N"', '12345678901234567891'))
  const running = await api.record(started(lookup))
  const late = await api.record(approvalRequired(serverCall({ name: 'refund' }), new Date(Date.now() - 1000)))
  await api.untilCall(late, ({ overdue }) => overdue)

  await t.test('lists a table, newest first, by pages', async (t) => {
    const { stdout, stderr } = await calls('--limit', '2')
    t.match(stdout.trimEnd().split('\n'), [/^KEY +SEEN +STATUS/, /REQUIRES_CONFIRMATION +refund .* overdue$/, running])
    const next = await calls('list', '--cursor', stderr.match(/--cursor (\S+)/)[1])
    t.match(next.stdout, new RegExp(`^KEY.*\\n${done} .* COMPLETED +search .* 240ms +missing_pre_terminal\\n$`))
  })

  await t.test('filters', async (t) => {
    for (const [filter, keys] of [
      [['--conversation', lookup.conversationKey], [running]],
      [['--tool', 'search'], [done]],
      [['--run', 'r2'], [done]],
      [['--id', lookup.id], [running]],
      [['--status', 'EXECUTING'], [running]],
      [['--status', 'executing'], [running]],
      [['--phase', 'terminal'], [done]],
      [['--phase', 'Terminal'], [done]],
      [['--overdue'], [late]],
      [['--client-tools'], [running]],
      [['--no-client-tools'], [late, done]],
      [['--submission', 'queued'], []],
      [['--submission', 'FAILED'], []],
    ]) {
      const found = JSON.parse((await calls('--json', ...filter)).stdout).calls.map(({ key }) => key)
      t.strictSame(found, keys, filter.join(' '))
    }
    t.match(await calls('--status', 'DONE'), { code: 2, stderr: 'status' })
  })

  await t.test('shows one, with every digit', async (t) => {
    t.match(await calls('show', done), { code: 0, stdout: /Result\n +n +12345678901234567891\n/ })
    t.equal((await calls('show', done, '--json')).stdout, `${(await api.get(`/v1/calls/${done}`)).text}\n`)
    t.match(await calls('show', 'absent'), { code: 1, stderr: 'not_found' })
  })

  await t.test('--wait tells by its exit code whether the call ended', async (t) => {
    t.match(await calls('show', running, '--wait', '10ms'), { code: 1, stdout: 'EXECUTING', stderr: 'has not ended' })
    // The relay shows when the command has asked, so that the call ends only after that.
    const relay = await during(
      t,
      startPeer(({ path }) => api.get(path).then(({ status, text }) => ({ status, body: text }))),
    )
    const waiting = calls('show', running, '--wait', '1m', '--url', relay.url)
    t.match(await relay.received(), [{ path: `/v1/calls/${running}?wait=1m` }])
    await api.record(completed(lookup))
    t.match(await waiting, { code: 0, stdout: 'COMPLETED' })
  })

  await t.test('a wrong token is exit code 4', async (t) => {
    t.match(await runCli(['calls'], { ...settings, API_TOKEN: 'some-other-token' }), { code: 4, stderr: 'API_TOKEN' })
  })
})

t.test('tail filters, and misses nothing across a restart', async (t) => {
  const service = await during(t, launchService())
  const text = await during(t, spawnCli(['tail'], service.settings))
  const json = await during(t, spawnCli(['tail', '--json', '--tool', 'search'], service.settings))
  for (const tail of [text, json]) await tail.until('it follows', () => tail.stderr.includes('Following'))

  const call = serverCall({ name: 'search' })
  await service.api.record(started(serverCall({ name: 'other' })))
  const key = await service.api.record(started(call))
  await json.until('it prints the start', () => json.stdout.includes(key))
  json.pause()
  await service.restart()
  await service.api.record(completed(call))
  json.resume()
  for (const tail of [text, json]) await tail.until('it prints the end', () => /call\.ended.*\n/.test(tail.stdout))

  const changes = jsonLines(json.stdout).map(({ type, call }) => `${type} ${call.key}`)
  t.strictSame(changes, [`call.started ${key}`, `call.ended ${key}`])
  t.match(text.stdout.split('\n'), [/call\.started .* other /, /call\.started .* search /, /COMPLETED +240ms$/])
  t.match(json.stderr, 'Reconnecting')
})
