import { once } from 'node:events'
import * as fs from 'node:fs'
import { createServer, get } from 'node:http'
import { dirname, join } from 'node:path'
import { finished } from 'node:stream/promises'
import t from 'tap'
import { checkBackup } from '../../src/backup/restore.ts'
import { MIB, MINUTE } from '../../src/support/units.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import { controlClock } from '../fixtures/clock.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { spawnCli } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { logged, newEvent } from '../store/outage.ts'
import { downloadBackup, fileWith, newFile, startFilled, toolhook } from './fixtures.ts'

const ON_A_TERMINAL = { NODE_OPTIONS: '--import=data:text/javascript,process.stderr.isTTY=true' }

const filesBeside = (file) => fs.readdirSync(dirname(file))

t.test('toolhook backup', async (t) => {
  const service = await startFilled(t, { API_READ_TOKEN: 'a-read-token-for-the-tests' })
  const url = await service.listen()
  const whole = await downloadBackup(service)

  /** Runs the command against a server that has sent half of a backup, and gives that server's response. */
  async function halfway(t, file, settings = {}) {
    const server = createServer().listen(0, '127.0.0.1')
    t.teardown(() => server.close().closeAllConnections())
    await once(server, 'listening')
    const args = ['backup', file, '--url', `http://127.0.0.1:${server.address().port}`]
    const command = await during(t, spawnCli(args, { ...CREDENTIALS, ...settings }))
    const [, response] = await once(server, 'request')
    response.writeHead(200, { 'content-type': 'application/x-ndjson' }).write(whole.subarray(0, 1000))
    const isPart = (name) => fs.statSync(join(dirname(file), name)).size === 1000
    await command.until('it has written a part', () => filesBeside(file).some(isPart))
    return { command, response }
  }

  await t.test('replaces the file behind a link with a private one, which has no credential', async (t) => {
    const [file, link] = [fileWith('the last backup'), newFile()]
    fs.symlinkSync(file, link)
    const { code, stdout, stderr } = await toolhook({}, 'backup', link, '--url', url, '--json')
    t.strictSame([code, stderr], [0, ''])
    t.strictSame(JSON.parse(stdout), { file: link, takenAt: (await checkBackup(fs.createReadStream(file))).takenAt })
    t.equal(fs.statSync(file).mode & 0o777, 0o600)
    t.ok(fs.lstatSync(link).isSymbolicLink())
    t.notOk(Object.values(CREDENTIALS).some((secret) => fs.readFileSync(file).includes(secret)))
  })

  await t.test('says what is wrong, and writes nothing', async (t) => {
    const [dir, empty] = [scratchDir(), scratchDir()]
    const file = join(dir, 'backup')
    const cases = [
      [{ API_TOKEN: 'a-read-token-for-the-tests' }, [file, '--url', url], 4, /forbidden/],
      [{}, [join(dir, 'absent', 'backup'), '--url', url], 1, /cannot be written: ENOENT/],
      [{}, [dir, '--url', url], 2, /must be a file/],
      [{}, ['-', '--url', url], 2, /must be a file/],
      [{ DATA_DIR: empty }, [file, '--local'], 1, /holds nothing to back up/],
      [{ DATA_DIR: ':memory:' }, [file, '--local'], 2, /lasts only as long as its service/],
    ]
    for (const [settings, args, code, stderr] of cases)
      t.match(await toolhook(settings, 'backup', ...args), { code, stderr })
    t.strictSame([fs.readdirSync(dir), fs.readdirSync(empty)], [[], []])
  })

  const endings = {
    'the connection breaks': [({ response }) => response.destroy(), { code: 3 }],
    'a proxy ends the answer early': [({ response }) => response.end(), { code: 3 }],
    'it gets SIGINT': [({ command }) => command.stop('SIGINT'), { signal: 'SIGINT' }],
    'it gets SIGTERM': [({ command }) => command.stop('SIGTERM'), { signal: 'SIGTERM' }],
  }
  for (const [name, [end, exit]] of Object.entries(endings))
    await t.test(`leaves the last backup, and no partial file, when ${name}`, async (t) => {
      const file = fileWith('the last backup')
      const running = await halfway(t, file)
      end(running)
      t.match(await running.command.exited, exit)
      if (exit.code) t.match(running.command.stderr, /The backup was cut off .* is unchanged/)
      t.equal(fs.readFileSync(file, 'utf8'), 'the last backup')
      t.strictSame(filesBeside(file), ['toolhook.backup'])
    })

  await t.test('shows its progress on a terminal, and then wipes it', async (t) => {
    const { command, response } = await halfway(t, newFile(), ON_A_TERMINAL)
    await command.until('it shows how far it is', () => command.stderr.includes('\rBacking up: 0.0 MiB'))
    response.end(whole.subarray(1000))
    t.equal((await command.exited).code, 0)
    t.ok(command.stderr.endsWith('\r\x1b[K'))
  })
})

t.test('a backup that meets a shutdown', async (t) => {
  /** Far more than the sockets hold, so that the service has to wait for the reader. */
  async function beginShutdown(t) {
    const service = await during(t, startInProcess())
    for (let n = 0; n < 12; n++) await service.api.record(newEvent(2 * MIB))
    const headers = { authorization: `Bearer ${CREDENTIALS.API_TOKEN}` }
    const [response] = await once(get(`${await service.listen()}/v1/backup`, { headers, agent: false }), 'response')
    const stopping = service.stop()
    await until('it has stopped listening', () => !service.server.server.listening)
    return { service, response, stopping }
  }

  await t.test('is finished first', async (t) => {
    const { response, stopping } = await beginShutdown(t)
    await t.resolves(checkBackup(response))
    await stopping
  })

  await t.test('is cut off if its reader stalls', async (t) => {
    const clock = controlClock(t)
    const { service, response } = await beginShutdown(t)
    await until('it has stopped', () => clock.advance(MINUTE) ?? logged(service, /"stopped"/).length)
    await t.rejects(finished(response.resume()), { code: 'ECONNRESET' })
    t.strictSame(logged(service, /"level":50/), [])
  })
})
