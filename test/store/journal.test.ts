import { execFileSync, execSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { FORMAT_VERSION } from '../../src/store/contract.ts'
import { scanMembers } from '../../src/store/paging.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { launchService, spawnService } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { memberOf, newNote, openDatabase, remove, save, topicIndex } from './notes.ts'
import { assertRecovers, assertRefuses, logged, missingFrom, newEvent, recordMany } from './outage.ts'

const MiB = 2 ** 20
const FIRST_LOG = 'journal-00000001.log'

const journalOf = (dir) => fs.readdirSync(dir).filter((name) => name.startsWith('journal'))
const sizeOf = (path) => fs.statSync(path).size
const modeOf = (path) => (fs.statSync(path).mode & 0o777).toString(8)
const contentsOf = (dir) => journalOf(dir).map((name) => [name, fs.readFileSync(join(dir, name), 'latin1')])

function overwrite(path, at, bytes) {
  fs.writeFileSync(path, fs.readFileSync(path).fill(bytes, at, at + bytes.length))
}

function copyOf(dir) {
  const copy = join(scratchDir(), "the team's data")
  fs.cpSync(dir, copy, { recursive: true })
  return copy
}

async function membersIn(DATA_DIR) {
  const database = await openDatabase({ DATA_DIR })
  return scanMembers(database, { indexes: [topicIndex('misc')], limit: 100 }).finally(() => database.close())
}

t.test('a write that is torn anywhere is dropped, and the journal goes on', async (t) => {
  const DATA_DIR = scratchDir()
  const [kept, torn, later] = [newNote(), newNote(), newNote()]
  const database = await during(t, openDatabase({ DATA_DIR }))
  await save(database, kept)
  const start = sizeOf(join(DATA_DIR, FIRST_LOG))
  await save(database, torn)
  const end = sizeOf(join(DATA_DIR, FIRST_LOG))
  const tears = [1, 4, 15, 16, 17, end - start - 1].map((length) => (log) => fs.truncateSync(log, start + length))
  tears.push((log) => overwrite(log, start, Buffer.alloc(20)))
  tears.push((log) => overwrite(log, end - 20, Buffer.alloc(20)))
  for (const tear of tears) {
    const copy = copyOf(DATA_DIR)
    tear(join(copy, FIRST_LOG))
    const reopened = await openDatabase({ DATA_DIR: copy })
    await save(reopened, later).finally(() => reopened.close())
    t.strictSame(await membersIn(copy), [kept, later].map(memberOf))
  }
})

t.test('any other damage stops the start, and changes nothing', async (t) => {
  const [SNAPSHOT, LOG, NEXT_LOG] = ['2.snapshot', '2.log', '3.log'].map((end) => `journal-0000000${end}`)
  const DATA_DIR = scratchDir()
  const notes = [newNote(), newNote(), newNote(), newNote()]
  const database = await openDatabase({ DATA_DIR })
  const ballast = newNote({ parts: ['x'.repeat(5 * MiB)] })
  await save(database, notes[0], ballast)
  await remove(database, ballast)
  await until('it has compacted', () => String(journalOf(DATA_DIR)) === String([LOG, SNAPSHOT]))
  const ends = []
  for (const note of notes.slice(1)) {
    await save(database, note)
    ends.push(sizeOf(join(DATA_DIR, LOG)))
  }
  await database.close()

  async function refusal(t, name, harm, fault) {
    const dir = copyOf(DATA_DIR)
    harm(join(dir, name), dir)
    const before = contentsOf(dir)
    const service = await during(t, spawnService({ DATA_DIR: dir }))
    await until('it ends or is ready', () => !service.isRunning || service.api.isReady())
    t.equal((await service.kill()).code, 1)
    t.match(service.stderr, `${join(dir, name)} ${fault}`)
    t.notMatch(service.stderr, /^\s+at /m, 'with no stack')
    t.strictSame(contentsOf(dir), before)
    const takeWayOut = () => execSync(service.stderr.split(' with: ')[1]) && membersIn(dir)
    return { message: service.stderr, takeWayOut }
  }
  const spoil = (at) => (path) => overwrite(path, at, Buffer.from('?'))

  await t.test('in the middle of the log', async (t) => {
    const { takeWayOut } = await refusal(t, LOG, spoil(ends[0] + 5), `is damaged at byte ${ends[0]}`)
    t.strictSame(await takeWayOut(), notes.slice(0, 2).map(memberOf))
  })
  await t.test('in the last write before a clean stop', (t) => refusal(t, LOG, spoil(ends[2] - 5), 'is damaged'))
  await t.test('over several writes, to the end', (t) => {
    const blank = (path) => overwrite(path, ends[0] + 20, Buffer.alloc(sizeOf(path) - ends[0] - 20))
    return refusal(t, LOG, blank, `is damaged at byte ${ends[0]}`)
  })
  await t.test('in a log that has a successor, which cannot stand without it', async (t) => {
    const harm = (path, dir) => {
      const whole = fs.readFileSync(path)
      const header = whole.subarray(0, whole.indexOf('\n') + 1)
      fs.writeFileSync(join(dir, NEXT_LOG), Buffer.concat([header, whole.subarray(ends[1])]))
      fs.truncateSync(path, ends[1] - 1)
    }
    const { takeWayOut } = await refusal(t, LOG, harm, `is damaged at byte ${ends[0]}`)
    t.strictSame(await takeWayOut(), notes.slice(0, 2).map(memberOf))
  })
  await t.test('in the snapshot', async (t) => {
    const { takeWayOut } = await refusal(t, SNAPSHOT, (path) => fs.truncateSync(path, sizeOf(path) - 1), 'is damaged')
    t.strictSame(await takeWayOut(), notes.slice(1).map(memberOf), 'what the log has stays')
  })
  await t.test('in the first line', (t) => refusal(t, LOG, spoil(0), 'is damaged in its first line'))
  await t.test('a missing log', (t) => refusal(t, LOG, (path) => fs.rmSync(path), 'is missing'))
  await t.test('a missing snapshot', (t) => refusal(t, SNAPSHOT, (path) => fs.rmSync(path), 'is missing'))
  await t.test('a newer format', async (t) => {
    const renumber = (path) => overwrite(path, 0, Buffer.from(`toolhook journal, format ${FORMAT_VERSION + 1}\n`))
    t.match((await refusal(t, SNAPSHOT, renumber, `has format ${FORMAT_VERSION + 1}`)).message, 'upgrade')
  })
})

t.test('DATA_DIR', async (t) => {
  const DATA_DIR = scratchDir()
  fs.chmodSync(DATA_DIR, 0o755)
  const service = await during(t, launchService({ DATA_DIR }))
  const keys = await recordMany(service, 20)

  await t.test('is private', async (t) => {
    t.equal(modeOf(DATA_DIR), '700')
    t.strictSame(new Set(fs.readdirSync(DATA_DIR).map((name) => modeOf(join(DATA_DIR, name)))), new Set(['600']))
  })

  await t.test('keeps its mode where it holds the files of others', async (t) => {
    const shared = scratchDir()
    fs.writeFileSync(join(shared, 'index.html'), '')
    fs.chmodSync(shared, 0o755)
    await membersIn(shared)
    t.strictSame([shared, join(shared, FIRST_LOG)].map(modeOf), ['755', '600'])
  })

  await t.test('is refused to a second process, until the first has died', async (t) => {
    const second = await during(t, spawnService({ DATA_DIR }))
    t.equal((await second.exited).code, 1)
    t.match(second.stderr, `DATA_DIR ${DATA_DIR} is in use`)
    await service.restart()
    t.strictSame(await missingFrom(service, keys), [])
  })

  await t.test('is named when its journal cannot be opened', async (t) => {
    const dir = scratchDir()
    fs.mkdirSync(join(dir, FIRST_LOG))
    const other = await during(t, spawnService({ DATA_DIR: dir }))
    t.equal((await other.exited).code, 1)
    t.match(other.stderr, /^DATA_DIR cannot be used: EISDIR/)
  })

  const limitFileSize = (limit) => execFileSync('prlimit', [`--pid=${service.pid}`, `--fsize=${limit}:`])
  const fillDisk = () => limitFileSize(sizeOf(join(DATA_DIR, FIRST_LOG)) + 100)
  const onLinux = { skip: process.platform !== 'linux' && 'prlimit needs Linux' }

  await t.test('gives 503 while the disk is full, and recovers', onLinux, async (t) => {
    const unwritten = newEvent()
    fillDisk()
    await assertRefuses(t, service, /write/, [unwritten])
    await assertRefuses(t, service, /journal cannot be written \(EFBIG\)/, [unwritten, newEvent()])
    t.strictSame(await missingFrom(service, keys), [], 'reads go on')
    limitFileSize('unlimited')
    await assertRecovers(t, service, keys)
    keys.push(await service.api.record(unwritten))
    await service.restart()
    t.strictSame(await missingFrom(service, keys), [])
    t.equal(logged(service, /journal cannot be written/).length, 1)
  })

  await t.test('can be left on a full disk, with half a write', onLinux, async (t) => {
    fillDisk()
    t.equal((await service.api.deliver(newEvent())).status, 503)
    t.equal((await service.stop()).code, 0)
    await service.restart()
    t.match(logged(service, /dropped an unfinished write/), [{ bytes: 100 }])
    await assertRecovers(t, service, keys)
  })
})
