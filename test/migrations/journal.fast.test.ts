import { execSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { SetupError } from '../../src/support/errors.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during } from '../fixtures/suites.ts'
import { logged, newEvent } from '../store/outage.ts'
import { AT_WORK, assertWhole, loadEmbedded, startOn } from './recordings.ts'

const [SNAPSHOT, LOG, LAST_LOG] = ['2.snapshot', '2.log', '3.log'].map((end) => `journal-0000000${end}`)
const MARK = Buffer.from([0xff, 0xfe, 0xfd, 0xfc])

const journalIn = (dir) =>
  fs
    .readdirSync(dir)
    .filter((name) => name.startsWith('journal'))
    .map((name) => [name, fs.readFileSync(join(dir, name), 'latin1')])

function load() {
  const DATA_DIR = join(scratchDir(), "the team's data")
  fs.mkdirSync(DATA_DIR)
  return { ...loadEmbedded(AT_WORK, DATA_DIR), DATA_DIR }
}

function edit(path, change) {
  fs.writeFileSync(path, change(fs.readFileSync(path)))
}

t.test('the journal gives way to a notice, which the old release takes for a newer format', async (t) => {
  const recording = load()
  const service = await startOn(t, recording)
  t.strictSame(journalIn(recording.DATA_DIR), [['journal-00000001.log', 'toolhook journal, format 2\n']])
  await service.restart()
  await assertWhole(t, service, recording)
  t.equal(logged(service, /moved the journal/).length, 1)

  await service.stop()
  loadEmbedded(AT_WORK, recording.DATA_DIR)
  fs.appendFileSync(join(recording.DATA_DIR, LAST_LOG), MARK)
  await t.rejects(service.restart(), /holds both toolhook.db and a journal that is not in it/, 'after a way back')
  fs.rmSync(join(recording.DATA_DIR, 'toolhook.db'))
  await service.restart()
  await assertWhole(t, service, recording)
})

t.test('a journal is not mixed into a database that has calls of its own', async (t) => {
  const service = await during(t, startInProcess({ DATA_DIR: scratchDir() }))
  await service.api.record(newEvent())
  await service.stop()
  loadEmbedded(AT_WORK, service.settings.DATA_DIR)
  await t.rejects(service.restart(), /holds both/)
})

t.test('a last write that a crash tore is dropped, and the rest is whole', async (t) => {
  const tears = {
    'in its header': (frame) => frame.subarray(0, 7),
    'in its payload': (frame) => frame.subarray(0, -1),
    'with its first bytes unwritten': (frame) => Buffer.from(frame).fill(0, 0, 20),
  }
  for (const [where, tear] of Object.entries(tears))
    await t.test(where, async (t) => {
      const recording = load()
      const withTornWrite = (log) => Buffer.concat([log, tear(log.subarray(log.lastIndexOf(MARK)))])
      edit(join(recording.DATA_DIR, LAST_LOG), withTornWrite)
      const service = await startOn(t, recording)
      await assertWhole(t, service, recording)
      t.equal(logged(service, /dropped an unfinished write/).length, 1)
    })
})

t.test('any other damage stops the start, and changes nothing', async (t) => {
  const spoil = (at) => (path) => edit(path, (bytes) => bytes.fill('?', at(bytes), at(bytes) + 1))
  const inFirstWrite = spoil((bytes) => bytes.indexOf(MARK) + 20)
  const harms = [
    ['in the last log', LAST_LOG, inFirstWrite, 'is damaged at byte 27', 6],
    [
      'at the end of a log that has a successor',
      LOG,
      (path) => edit(path, (log) => log.subarray(0, -1)),
      'is damaged',
      6,
    ],
    ['in the first line', LOG, spoil(() => 0), 'is damaged in its first line'],
    ['in the snapshot', SNAPSHOT, inFirstWrite, 'is damaged at byte 27'],
    ['a missing log', LOG, fs.rmSync, 'is missing'],
    ['a missing snapshot', SNAPSHOT, fs.rmSync, 'is missing'],
  ]
  for (const [name, file, harm, fault, callsBeforeIt] of harms)
    await t.test(name, async (t) => {
      const { DATA_DIR, ...recording } = load()
      harm(join(DATA_DIR, file))
      const before = journalIn(DATA_DIR)
      const refusal = await startOn(t, recording).catch((error) => error)
      t.type(refusal, SetupError)
      t.match(refusal.message, `${join(DATA_DIR, file)} ${fault}`)
      t.strictSame(journalIn(DATA_DIR), before)
      if (!callsBeforeIt) return
      execSync(refusal.message.split(' with: ')[1])
      t.equal((await (await startOn(t, recording)).api.stats()).total, callsBeforeIt, 'its way out works')
    })
})
