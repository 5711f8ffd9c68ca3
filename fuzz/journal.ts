// Writes journals as format 1 did, beside a Map of what they hold.
import { deepStrictEqual, equal, match, ok } from 'node:assert/strict'
import { mkdtempDisposableSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import type { Random } from '../chaos/random.ts'
import { journalPath, readJournal } from '../src/migrations/journal/files.ts'
import { Staging } from '../src/migrations/journal/staging.ts'
import type { Content } from '../src/store/contract.ts'
import { SetupError } from '../src/support/errors.ts'
import { scratchDir } from '../test/fixtures/scratch-dir.ts'
import type { Fuzzer, Trial } from './fuzzer.ts'
import { damage, several, textOf } from './mutate.ts'

type Records = Map<string, Content>

interface JournalFile {
  name: { generation: number; type: 'snapshot' | 'log' }
  bytes: Buffer
  /** Where its first line ends, and each frame, with the records up to there. */
  ends: { offset: number; records: Records }[]
}

const FIRST_LINE = Buffer.from('toolhook journal, format 1\n')
const PIECES = [...'PDC012"\né🏔\ufeff\ufffd', '\x01a']
const SLIPS = ['\0', '\xff', '\xff\xfe\xfd\xfc', '\n', 'P']
/** Longer than one read. */
const LONG_TEXT = 'x'.repeat(2_100_000)

function frameOf(fields: string[]): Buffer {
  const payload = Buffer.from(fields.map((field) => `${field}\0`).join(''))
  const header = Buffer.from('fffefdfc'.padEnd(32, '0'), 'hex')
  header.writeUInt32LE(payload.length, 4)
  header.writeUInt32LE(crc32(payload), 8)
  header.writeUInt32LE(crc32(header.subarray(0, 12)), 12)
  return Buffer.concat([header, payload])
}

/** Gives the operation's fields, and applies it to `records`. */
function operate(random: Random, records: Records): string[] {
  const id = `c0${random.between(0, 5)}`
  const text = (): string => (random.happens(0.0002) ? LONG_TEXT : textOf(random, PIECES, 0, 5))
  if (random.happens(0.2)) return ['C', '1', '2', text()]
  if (random.happens(0.2)) return records.delete(id) ? ['D', id] : ['C', '1', '2', '']
  const before = records.get(id)?.parts ?? []
  const [head, parts] = [text(), several(random, 0, 3, (n) => random.pick([text(), before[n] ?? '']))]
  records.set(id, { head, parts })
  return [
    'P',
    id,
    head,
    `${parts.length}`,
    ...parts.map((part, n) => (part !== '' && part === before[n] ? '\x01' : part)),
  ]
}

function journalOf(random: Random): JournalFile[] {
  const records: Records = new Map()
  const first = random.pick([1, 3])
  const logs = several(random, 1, 3, (n): JournalFile['name'] => ({ generation: first + n, type: 'log' }))
  return [...(first > 1 ? [{ generation: first, type: 'snapshot' as const }] : []), ...logs].map((name) => {
    let bytes: Buffer = FIRST_LINE
    const reached = (): JournalFile['ends'][number] => ({ offset: bytes.length, records: new Map(records) })
    const ends = [reached()]
    for (let frames = random.between(0, 4); frames > 0; frames--) {
      bytes = Buffer.concat([bytes, frameOf(several(random, 1, 4, () => operate(random, records)).flat())])
      ends.push(reached())
    }
    return { name, bytes, ends }
  })
}

async function play(parent: string, files: JournalFile[]): Promise<{ records: Records; tornBytes: number }> {
  using directory = mkdtempDisposableSync(join(parent, 'journal-'))
  for (const { name, bytes } of files) writeFileSync(journalPath(directory.path, name), bytes)
  using staging = new Staging(join(directory.path, 'staging'))
  const tornBytes = await readJournal(directory.path, (frame) => staging.play(frame))
  return { records: new Map(staging.records()), tornBytes }
}

/** A crash leaves the last log cut anywhere after its first line, perhaps with the rest of that frame as zeros. */
const torn =
  (parent: string): Trial =>
  async (random, note) => {
    const files = journalOf(random)
    const last = files.pop() as JournalFile
    const cut = random.happens(0.3) ? last.bytes.length : random.between(FIRST_LINE.length, last.bytes.length)
    const length = random.pick([cut, last.ends.find(({ offset }) => offset >= cut)?.offset ?? cut])
    const bytes = Buffer.concat([last.bytes.subarray(0, cut)], length)
    note.input([...files, { ...last, bytes }])
    const sound = last.ends.findLast(({ offset }) => bytes.subarray(0, offset).equals(last.bytes.subarray(0, offset)))
    const found = await play(parent, [...files, { ...last, bytes }])
    deepStrictEqual(found, { records: sound?.records, tornBytes: length - Number(sound?.offset) })
    note.outcome(found.tornBytes > 0 ? 'a write dropped' : 'whole')
  }

/** Bytes that change in place stop the start, unless they reach the last frame, as a torn write does. */
const damaged =
  (parent: string): Trial =>
  async (random, note) => {
    const files = journalOf(random)
    const victim = random.pick(files)
    const whole = victim.bytes
    victim.bytes = damage(random, whole, SLIPS)
    if (victim.bytes.length !== whole.length || victim.bytes.equals(whole))
      victim.bytes = Buffer.from(whole).fill(0xfb, whole.length - 1)
    note.input({ files, victim: victim.name })
    const firstChange = whole.findIndex((byte, at) => byte !== victim.bytes[at])
    const sound = victim.ends.findLast(({ offset }) => offset <= firstChange)
    const isLastFrame = victim === files.at(-1) && sound !== undefined && sound === victim.ends.at(-2)
    const found = await play(parent, files).catch((error: unknown) => {
      if (!(error instanceof SetupError)) throw error
      match(
        error.message,
        new RegExp(`${victim.name.type} is damaged ${sound ? `at byte ${sound.offset}\\.` : 'in its first line'}`),
      )
    })
    note.outcome(found ? 'taken for a torn write' : 'refused')
    if (isLastFrame) ok(found, 'a torn write was refused')
    if (!found) return
    equal(victim, files.at(-1))
    deepStrictEqual(found.records, sound?.records)
    const lastHeader = [Number(victim.ends.at(-2)?.offset), Number(victim.ends.at(-2)?.offset) + 16] as const
    ok(
      isLastFrame || !victim.bytes.subarray(...lastHeader).equals(whole.subarray(...lastHeader)),
      'a sound frame was dropped',
    )
  }

export const journal: Fuzzer = {
  summary: "Format 1's journal, whole, torn and damaged, against the records that it was written from",
  prepare() {
    const parent = scratchDir()
    return { torn: torn(parent), damaged: damaged(parent) }
  },
}
