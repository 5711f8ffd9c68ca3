import { deepStrictEqual, ok, rejects } from 'node:assert/strict'
import type { Random } from '../chaos/random.ts'
import { BadBackup, readBackup, writeBackup } from '../src/backup/file.ts'
import type { IdAndContent } from '../src/store/bulk.ts'
import type { Fuzzer, Trial } from './fuzzer.ts'
import { AWKWARD } from './json/texts.ts'
import { damage, several, textOf } from './mutate.ts'

/** Texts that could pass for the file's own lines. */
const LOOKALIKES = ['\r\n', '\n', '["c0a","",0]\n', '{"sha256":""}\n', '{"toolhookBackup":2}\n', '""\n']
const PIECES = [...AWKWARD, ...LOOKALIKES]
const SLIPS = [...'\n\r \t"\\,[]{}019af\0\xff', ...LOOKALIKES, '\xef\xbb\xbf']

function recordsOf(random: Random): IdAndContent[] {
  const text = (): string => textOf(random, PIECES, 0, random.happens(0.02) ? 600 : 6)
  const parts = (): string[] => (random.happens(0.02) ? several(random, 63, 64, text) : several(random, 0, 3, text))
  return several(random, 0, 6, () => [`c0${textOf(random, 'ab-_0', 1, 8)}`, { head: text(), parts: parts() }])
}

/** In stretches of any length, as a stream brings them. */
async function* inStretches<Stretch>(
  random: Random,
  length: number,
  cut: (from: number, to: number) => Stretch,
): AsyncIterable<Stretch> {
  const longest = random.pick([Math.ceil(length / 100), 50, 5000])
  for (let [from, to] = [0, 0]; from < length; from = to) {
    to = from + random.between(0, longest)
    yield cut(from, to)
  }
}

async function write(random: Random, records: IdAndContent[]): Promise<Buffer> {
  const loads = inStretches(random, records.length, (from, to) => records.slice(from, to))
  return Buffer.concat(await Array.fromAsync(writeBackup(loads)))
}

function read(random: Random, file: Buffer): Promise<IdAndContent[]> {
  const chunks = inStretches(random, file.length, (from, to) => file.subarray(from, to))
  return Array.fromAsync(readBackup(chunks, () => {}))
}

const roundTrip: Trial = async (random, note) => {
  const records = recordsOf(random)
  note.input(records)
  deepStrictEqual(await read(random, await write(random, records)), records)
  note.outcome('the same')
}

function withLinesMoved(random: Random, file: Buffer): Buffer {
  const lines = file.toString().split(/(?<=\n)/)
  const taken = random.happens(0.5) ? lines.splice(random.between(0, lines.length - 1), 1) : [random.pick(lines)]
  return Buffer.from(lines.toSpliced(random.between(0, lines.length), 0, ...random.pick([taken, []])).join(''))
}

/** Only the spelling of the last line, which holds the digest, may change unnoticed. */
const damaged: Trial = async (random, note) => {
  const records = recordsOf(random)
  const whole = await write(random, records)
  const file = random.happens(0.2) ? withLinesMoved(random, whole) : damage(random, whole, SLIPS)
  note.input({ whole: whole.toString(), file: file.toString() })
  const digested = whole.subarray(0, whole.lastIndexOf('\n', -2) + 1)
  if (file.subarray(0, digested.length).equals(digested) && file.includes(whole.subarray(-68, -2))) {
    const found = await read(random, file).catch((error: unknown) =>
      ok(error instanceof BadBackup && !file.equals(whole)),
    )
    if (found) deepStrictEqual(found, records)
    return note.outcome(found ? 'harmless' : 'refused')
  }
  await rejects(read(random, file), BadBackup)
  note.outcome('refused')
}

export const backup: Fuzzer = {
  summary: 'The backup file: whole, it gives the records that it was written from, and damaged it is refused',
  prepare: () => ({ roundTrip, damaged }),
}
