import { execFileSync, spawnSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import t from 'tap'
import { clientCall, serverCall, submissionFor } from '../../src/simulator/calls.ts'
import { completed, started } from '../../src/simulator/deliveries.ts'
import { Platform } from '../../src/simulator/platform.ts'
import { FORMAT_VERSION } from '../../src/store/contract.ts'
import { SetupError } from '../../src/support/errors.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { launchService, runCli, spawnService } from '../fixtures/service.ts'
import { during, testNeeding } from '../fixtures/suites.ts'
import { logged, missingFrom, newEvent, recordMany } from './outage.ts'

const PAGE = 4096
const sqlite3 = { program: 'sqlite3', isInstalled: spawnSync('sqlite3', ['--version']).status === 0 }

const modeOf = (path) => (fs.statSync(path).mode & 0o777).toString(8)
const edit = (path, change) => fs.writeFileSync(path, change(fs.readFileSync(path)))

function runSql(file, sql) {
  using database = new DatabaseSync(file)
  database.exec(sql)
}

/** The blocks of a language in a page of the docs. */
function examplesIn(page, language) {
  const text = fs.readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8')
  return Array.from(text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms')), ([, code]) => code)
}

t.test('DATA_DIR', async (t) => {
  const DATA_DIR = scratchDir()
  fs.chmodSync(DATA_DIR, 0o755)
  const service = await during(t, launchService({ DATA_DIR }))
  const keys = await recordMany(service, 20)

  await t.test('is private', async (t) => {
    t.equal(modeOf(DATA_DIR), '700')
    t.strictSame(
      fs.readdirSync(DATA_DIR).map((name) => `${name} ${modeOf(join(DATA_DIR, name))}`),
      ['lock 600', 'toolhook.db 600', 'toolhook.db-wal 600', 'toolhook.reserve 600'],
    )
  })

  await t.test('keeps its mode where it holds the files of others', async (t) => {
    const shared = scratchDir()
    fs.writeFileSync(join(shared, 'index.html'), '')
    fs.chmodSync(shared, 0o755)
    await during(t, startInProcess({ DATA_DIR: shared }))
    t.strictSame([shared, join(shared, 'toolhook.db')].map(modeOf), ['755', '600'])
  })

  await t.test('is refused to a second process and to any other program, until the first has died', async (t) => {
    const second = await during(t, spawnService({ DATA_DIR }))
    t.equal((await second.exited).code, 1)
    t.equal(second.stderr, `DATA_DIR ${DATA_DIR} is in use by another toolhook. Replicas need REDIS_URL\n`)
    t.throws(() => runSql(join(DATA_DIR, 'toolhook.db'), 'DELETE FROM records'), /locked/)
    await service.restart()
    t.strictSame(await missingFrom(service, keys), [])
  })

  await t.test('is not used while another program has its database open', async (t) => {
    await service.stop()
    using other = new DatabaseSync(join(DATA_DIR, 'toolhook.db'))
    other.exec('SELECT * FROM meta')
    await t.rejects(service.restart(), /toolhook.db is open in another program/)
  })

  await t.test('is named when it cannot be used', async (t) => {
    await t.rejects(startInProcess({ DATA_DIR: join(DATA_DIR, 'lock') }), /^DATA_DIR cannot be used: EEXIST/)
  })
})

t.test('damage', async (t) => {
  const original = await startInProcess({ DATA_DIR: scratchDir() })
  const keys = await recordMany(original, 150)
  const marked = await original.api.record(started(serverCall({ argumentsJson: { text: 'a marker' } })))
  keys.push(...(await recordMany(original, 150)))
  await original.close()

  function harmed(harm) {
    const DATA_DIR = scratchDir()
    fs.cpSync(original.settings.DATA_DIR, DATA_DIR, { recursive: true })
    const file = join(DATA_DIR, 'toolhook.db')
    harm(file)
    return { DATA_DIR, file }
  }
  const cutTo = (length) => (file) => edit(file, (bytes) => bytes.subarray(0, length))
  const spoilMarkedPage = (file) =>
    edit(file, (bytes) => {
      const start = Math.floor(bytes.indexOf('a marker') / PAGE) * PAGE
      return bytes.fill('?', start, start + PAGE)
    })

  const harms = {
    'a bad header': (file) => edit(file, (bytes) => bytes.fill('?', 0, 16)),
    'an emptied file': cutTo(0),
    'a file without its last pages': cutTo(-10 * PAGE),
    'a file without its last byte': cutTo(-1),
    "a table's first page": (file) => edit(file, (bytes) => bytes.fill(0, 2 * PAGE, 3 * PAGE)),
    "another program's database": (file) => runSql(file, 'PRAGMA user_version = 0'),
    'a log without its database': (file) => fs.renameSync(file, `${file}-wal`),
  }
  for (const [name, harm] of Object.entries(harms))
    await t.test(`${name} stops the start, with a way out`, async (t) => {
      const { DATA_DIR, file } = harmed(harm)
      const files = [file, `${file}-wal`].filter(fs.existsSync)
      const before = files.map((path) => fs.readFileSync(path))
      const refusal = await during(t, startInProcess({ DATA_DIR })).catch((error) => error)
      t.type(refusal, SetupError)
      t.match(refusal.message, /toolhook.db is damaged .*Move it aside/)
      t.ok(
        files.every((path, n) => fs.readFileSync(path).equals(before[n])),
        'nothing is changed',
      )
      for (const path of [file, `${file}-wal`]) fs.rmSync(path, { force: true })
      t.ok(await (await during(t, startInProcess({ DATA_DIR }))).api.isReady())
    })

  await t.test('a newer format stops the start', async (t) => {
    const { DATA_DIR } = harmed((file) => runSql(file, `PRAGMA user_version = ${FORMAT_VERSION + 1}`))
    await t.rejects(startInProcess({ DATA_DIR }), new RegExp(`has format ${FORMAT_VERSION + 1}, .* upgrade it`))
  })

  await t.test('a page that is met later is reported, and fails only what needs it', async (t) => {
    const service = await during(t, startInProcess({ DATA_DIR: harmed(spoilMarkedPage).DATA_DIR }))
    const answer = await service.api.get(`/v1/calls/${marked}`)
    t.match(answer, { status: 503, body: { error: { message: /toolhook.db is damaged .*Move it aside/ } } })
    t.equal(logged(service, /the embedded store failed.*is damaged|is damaged.*the embedded store failed/).length, 1)
    t.ok(await service.api.call(keys[0]))
    t.ok(await service.api.record(newEvent()))
  })

  await t.test('a record that has lost a text is not served without it', async (t) => {
    const { DATA_DIR } = harmed((file) => runSql(file, "DELETE FROM parts WHERE text LIKE '%a marker%'"))
    const { api } = await during(t, startInProcess({ DATA_DIR }))
    t.match((await api.get(`/v1/calls/${marked}`)).body, { error: { message: /is damaged .*lacks a part/ } })
  })

  await testNeeding(t, sqlite3, 'is got over by the steps in the docs', async (t) => {
    const cwd = scratchDir()
    fs.renameSync(harmed(spoilMarkedPage).DATA_DIR, join(cwd, 'data'))
    const steps = examplesIn('backups.md', 'sh').find((code) => code.includes('.dump'))
    for (const step of steps.trim().split('\n')) {
      const [, DATA_DIR, command] = /^(?:DATA_DIR=(\S+) )?toolhook ([^#]+)/.exec(step) ?? []
      if (command) t.match(await runCli(command.trim().split(' '), DATA_DIR && { DATA_DIR }, cwd), { code: 0 }, step)
      else execFileSync('sh', ['-ec', step], { cwd, env: { PATH: process.env.PATH } })
    }
    const service = await during(t, startInProcess({ DATA_DIR: join(cwd, 'data') }))
    const calls = await service.api.calls()
    t.ok(calls.length > keys.length - 10, `${calls.length} calls are saved`)
    t.equal((await service.api.stats()).total, calls.length)
  })
})

testNeeding(t, sqlite3, "the docs' queries read a stopped store", async (t) => {
  const platform = await during(t, Platform.start())
  platform.misbehave('throttle')
  const service = await startInProcess({ DATA_DIR: scratchDir(), ...platform.settings })
  const [call, answered] = [serverCall({ conversationKey: 'conv_1', id: 'call_1' }), clientCall()]
  const deliveries = [started(call), completed(call)]
  const key = await service.api.record(deliveries[0])
  for (const delivery of [deliveries[1], started(answered)]) await service.api.record(delivery)
  await service.api.submit(submissionFor(answered, {}))
  await service.close()

  const file = join(service.settings.DATA_DIR, 'toolhook.db')
  const [ofConversation, texts, counts, jobs, ...untested] = examplesIn('reliability.md', 'sql').map((input) =>
    JSON.parse(execFileSync('sqlite3', ['-json', file], { input, encoding: 'utf8' })),
  )
  t.strictSame(ofConversation, [{ key, tool_call_id: 'call_1', tool_name: call.name }])
  t.strictSame(
    texts.map(({ text }) => JSON.parse(text)),
    JSON.parse(JSON.stringify(deliveries)),
  )
  t.match(counts, { length: 2, 0: { state: 'COMPLETED', calls: 1 }, 1: { state: /^EXECUTING.client/, calls: 1 } })
  t.match(jobs, [{ queue: 'forward', due: /^20\d\d-/, failures: 1 }])
  t.strictSame(untested, [])
  await service.restart()
  t.teardown(() => service.close())
  t.equal((await service.api.stats()).total, 2, 'and leave it as it was')
})
