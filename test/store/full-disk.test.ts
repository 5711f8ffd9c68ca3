import { execFileSync } from 'node:child_process'
import { appendFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { DAY, HOUR, MIB } from '../../src/support/units.ts'
import { controlClock } from '../fixtures/clock.ts'
import { startInProcess } from '../fixtures/in-process.ts'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { launchService } from '../fixtures/service.ts'
import { during } from '../fixtures/suites.ts'
import { until } from '../fixtures/until.ts'
import { AT_WORK, assertWhole, loadEmbedded, startOn } from '../migrations/recordings.ts'
import { scrape } from '../telemetry/scrape.ts'
import { assertRecovers, assertRefuses, logged, missingFrom, newEvent, recordMany } from './outage.ts'

const onLinux = { skip: process.platform !== 'linux' && 'it needs Linux' }
const asRoot = { skip: onLinux.skip || (process.getuid() !== 0 && 'mounting a small disk needs root') }
const FULL = /the disk of DATA_DIR is full/

function smallDisk(t, mebibytes) {
  const dir = scratchDir()
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${mebibytes}m`, 'tmpfs', dir])
  t.teardown(() => execFileSync('umount', ['--lazy', dir]))
  return dir
}

/** As another program would, to the last byte. */
function fill(dir) {
  try {
    for (const bytes = Buffer.alloc(4 * MIB); ; ) appendFileSync(join(dir, 'ballast'), bytes)
  } catch (error) {
    if (error.code !== 'ENOSPC') throw error
  }
}

async function recordUntilFull({ api }, bytes, atOnce = 1) {
  const keys = []
  for (let round = 0, isFull = false; !isFull && round < 500; round++) {
    const answers = await Promise.all(Array.from({ length: atOnce }, () => api.deliver(newEvent(bytes))))
    keys.push(...answers.flatMap(({ body }) => body.callKey ?? []))
    isFull = answers.every(({ status }) => status === 503)
  }
  return keys
}

/** Nobody frees anything: only RETENTION passes. */
async function assertEmptiesItself(t, service, clock, keys, bytes) {
  t.strictSame(await missingFrom(service, keys), [], 'reads go on')
  clock.advance(8 * DAY)
  await service.sweep()
  t.equal((await service.api.stats()).total, 0)
  t.ok(await service.api.isReady())
  const again = await recordUntilFull(service, bytes, 8)
  t.ok(again.length > keys.length * 0.7, `it takes ${again.length} calls where it had ${keys.length}`)
}

t.test('a disk that toolhook has filled', asRoot, async (t) => {
  for (const [bytes, atOnce] of [
    [5000, 64],
    [2 * MIB, 1],
  ])
    await t.test(`with events of ${bytes} bytes`, async (t) => {
      const clock = controlClock(t)
      const service = await during(t, startInProcess({ DATA_DIR: smallDisk(t, 16), STALL_AFTER: '30d' }))
      const keys = await recordUntilFull(service, bytes, atOnce)
      t.ok(keys.length * bytes > 8 * MIB, `${keys.length} were taken`)
      t.match((await service.api.deliver(newEvent(bytes))).body.error.message, FULL)
      await until('the gauge shows it', async () => (await scrape(service.api)).store_full_ratio > 0.8)
      await assertEmptiesItself(t, service, clock, keys, bytes)
    })
})

t.test('a disk that another program has filled', asRoot, async (t) => {
  async function startAndRecord(t) {
    const DATA_DIR = smallDisk(t, 200)
    const service = await during(t, startInProcess({ DATA_DIR }))
    const events = Array.from({ length: 60 }, () => newEvent(100_000))
    return { DATA_DIR, service, events, keys: await Promise.all(events.map((event) => service.api.record(event))) }
  }

  await t.test('while toolhook runs, and has much in its log', async (t) => {
    const clock = controlClock(t)
    const { DATA_DIR, service, events, keys } = await startAndRecord(t)
    fill(DATA_DIR)
    keys.push(...(await recordUntilFull(service, 100_000)), ...(await recordUntilFull(service, 0, 16)))
    await assertRefuses(t, service, FULL)
    t.match((await service.api.deliver(events[0])).body, { outcome: 'duplicate' })
    await assertEmptiesItself(t, service, clock, keys, 100_000)

    rmSync(join(DATA_DIR, 'ballast'))
    clock.advance(HOUR)
    await assertRecovers(t, service, [])
  })

  await t.test('before toolhook starts', async (t) => {
    const clock = controlClock(t)
    const { DATA_DIR, service, keys } = await startAndRecord(t)
    await service.stop()
    fill(DATA_DIR)
    await service.restart()
    await assertRefuses(t, service, FULL)
    await assertEmptiesItself(t, service, clock, keys, 100_000)
  })

  await t.test('after toolhook was killed', async (t) => {
    const DATA_DIR = smallDisk(t, 200)
    const killed = await during(t, launchService({ DATA_DIR }))
    const keys = await Promise.all(Array.from({ length: 60 }, () => killed.api.record(newEvent(100_000))))
    await killed.kill()
    fill(DATA_DIR)
    const clock = controlClock(t)
    await assertEmptiesItself(t, await during(t, startInProcess({ DATA_DIR })), clock, keys, 100_000)
  })

  await t.test('stops a migration, which says how much room it needs', async (t) => {
    const DATA_DIR = smallDisk(t, 16)
    const recording = loadEmbedded(AT_WORK, DATA_DIR)
    appendFileSync(join(DATA_DIR, 'room'), Buffer.alloc(200_000))
    fill(DATA_DIR)
    rmSync(join(DATA_DIR, 'room'))
    await t.rejects(startOn(t, recording), /could not be moved, and is unchanged: .*full.* up to \d+ MiB more/)
    rmSync(join(DATA_DIR, 'ballast'))
    await assertWhole(t, await startOn(t, recording), recording)
  })
})

t.test('a disk that fails gives 503, and then takes the same event', onLinux, async (t) => {
  const service = await during(t, launchService())
  const limitFileSize = (limit) => execFileSync('prlimit', [`--pid=${service.pid}`, `--fsize=${limit}:`])
  const keys = await recordMany(service, 20)
  const unwritten = newEvent()
  limitFileSize(100)
  await assertRefuses(t, service, /I\/O error/, [unwritten, newEvent()])
  t.strictSame(await missingFrom(service, keys), [], 'reads go on')
  t.equal(logged(service, /the embedded store failed/).length, 1)
  limitFileSize('unlimited')
  await assertRecovers(t, service, keys)
  keys.push(await service.api.record(unwritten))

  limitFileSize(100)
  t.equal((await service.stop()).code, 0, 'it can be stopped meanwhile')
  await service.restart()
  t.strictSame(await missingFrom(service, keys), [])
  t.equal((await service.api.calls({ conversationKey: unwritten.context.conversationKey })).length, 1)
})
