import { Readable } from 'node:stream'
import * as fc from 'fast-check'
import t from 'tap'
import { BadBackup, readBackup, writeBackup } from '../../src/backup/file.ts'
import { checkBackup } from '../../src/backup/restore.ts'
import { KINDS } from '../../src/kinds.ts'
import { FORMAT_VERSION } from '../../src/store/contract.ts'
import { holds } from '../fixtures/property.ts'

const write = async (records) => Buffer.concat(await Array.fromAsync(writeBackup(Readable.from([records]))))
const check = (bytes, kinds) => checkBackup(Readable.from([Buffer.from(bytes)]), kinds)

function* inChunks(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size)
}

const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('', '\n', '\r\n', '["c0a","",0]', '{"sha256":""}'))
const record = fc.tuple(fc.string(), fc.record({ head: text, parts: fc.array(text, { maxLength: 3 }) }))
const comesBack = fc.property(fc.array(record), fc.integer({ min: 1, max: 200 }), async (records, size) => {
  const read = await Array.fromAsync(readBackup(Readable.from(inChunks(await write(records), size)), () => {}))
  return JSON.stringify(read) === JSON.stringify(records)
})
holds(t, 'records come back as they went in, however the bytes arrive', comesBack, 100)

t.test('a file is refused', async (t) => {
  const whole = await write([
    ['c0first', { head: '[1]', parts: ['a', ''] }],
    ['y0second', { head: '{}', parts: [] }],
  ])
  const isRefused = (bytes) =>
    check(bytes).then(
      () => false,
      (error) => error instanceof BadBackup,
    )
  const passing = async (spoil) => {
    const verdicts = await Promise.all(Array.from(whole, (_, at) => isRefused(spoil(at))))
    return verdicts.flatMap((refused, at) => (refused ? [] : at))
  }
  t.notOk(await isRefused(whole))
  t.strictSame(await passing((at) => whole.subarray(0, at)), [], 'when it is cut anywhere')
  t.strictSame(await passing((at) => Buffer.from(whole).fill(whole[at] ^ 1, at, at + 1)), [], 'with any byte changed')
  await t.rejects(check(Buffer.concat([whole, whole])), /goes on after its end/)
  await t.rejects(check('x'.repeat(2000)), /is not a toolhook backup/)
  const newer = String(whole).replace(/\d+/, FORMAT_VERSION + 1)
  await t.rejects(check(newer), new RegExp(`has format ${FORMAT_VERSION + 1}.*upgrade it`))
  await t.rejects(
    check(await write([['_0odd', { head: '1', parts: [] }]]), KINDS),
    /a kind that this toolhook does not know/,
  )
})
