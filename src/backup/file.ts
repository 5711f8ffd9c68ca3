// A backup is lines of JSON: a header; for each record its id, its head and how many parts it has, and then each part
// on a line of its own; and last the SHA-256 of all before it.
import { createHash } from 'node:crypto'
import type { Static } from '@sinclair/typebox'
import { Type } from '@sinclair/typebox'
import { TypeCompiler } from '@sinclair/typebox/compiler'
import { isoTime } from '../platform/timestamp.ts'
import type { IdAndContent } from '../store/bulk.ts'
import { FORMAT_VERSION } from '../store/contract.ts'
import { isRecord } from '../support/json/values.ts'
import { Time } from '../support/schema/building-blocks.ts'
import { MIB } from '../support/units.ts'

const Header = Type.Object({ toolhookBackup: Type.Integer({ minimum: 2 }), takenAt: Time })
/** `toolhookBackup` is the format of the records. */
export type BackupHeader = Static<typeof Header>

const headerCheck = TypeCompiler.Compile(Header)
const recordCheck = TypeCompiler.Compile(
  Type.Tuple([Type.String(), Type.String(), Type.Integer({ minimum: 0, maximum: 64 })]),
)

const NEWLINE = 0x0a
/** The largest body, with each character escaped. */
const LONGEST_LINE_BYTES = 400 * MIB
const LONGEST_HEADER_BYTES = 1024

const lineOf = (value: unknown): string => `${JSON.stringify(value)}\n`

export async function* writeBackup(loads: AsyncIterable<readonly IdAndContent[]>): AsyncIterable<Buffer> {
  const hash = createHash('sha256')
  const hashed = (text: string): Buffer => {
    const bytes = Buffer.from(text)
    hash.update(bytes)
    return bytes
  }
  yield hashed(lineOf({ toolhookBackup: FORMAT_VERSION, takenAt: isoTime(Date.now()) }))
  for await (const records of loads)
    yield hashed(records.flatMap(([id, { head, parts }]) => [[id, head, parts.length], ...parts].map(lineOf)).join(''))
  yield Buffer.from(lineOf({ sha256: hash.digest('hex') }))
}

/** A file that is not a whole backup. The message follows its name. */
export class BadBackup extends Error {}

/** With their line ends. `readline` would also split at a carriage return, and hide a last line that is cut short. */
async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let [pieces, length, longest]: [Buffer[], number, number] = [[], 0, LONGEST_HEADER_BYTES]
  for await (const chunk of chunks) {
    let start = 0
    for (let end = chunk.indexOf(NEWLINE) + 1; end > 0; start = end, end = chunk.indexOf(NEWLINE, end) + 1) {
      yield Buffer.concat([...pieces, chunk.subarray(start, end)])
      ;[pieces, length, longest] = [[], 0, LONGEST_LINE_BYTES]
    }
    pieces.push(chunk.subarray(start))
    length += chunk.length - start
    if (length > longest) throw new BadBackup('is not a toolhook backup')
  }
  if (length > 0) throw new BadBackup('is cut short')
}

function parseLine(line: Buffer): unknown {
  try {
    return JSON.parse(line.toString())
  } catch {
    return undefined
  }
}

function readHeader(value: unknown): BackupHeader {
  if (!headerCheck.Check(value)) throw new BadBackup('is not a toolhook backup')
  if (value.toolhookBackup <= FORMAT_VERSION) return value
  throw new BadBackup(
    `has format ${value.toolhookBackup}, and this toolhook reads format ${FORMAT_VERSION}: upgrade it`,
  )
}

/** Gives the records as it meets them, so only its coming to an end shows that they were sound. */
export async function* readBackup(
  chunks: AsyncIterable<Buffer>,
  onHeader: (header: BackupHeader) => void,
): AsyncIterable<IdAndContent> {
  const hash = createHash('sha256')
  let record: { id: string; head: string; parts: string[]; partCount: number } | undefined
  let [number, isWhole] = [0, false]
  for await (const line of linesOf(chunks)) {
    const value = parseLine(line)
    if (++number === 1) onHeader(readHeader(value))
    else if (isWhole) throw new BadBackup('goes on after its end')
    else if (record && typeof value === 'string') record.parts.push(value)
    else if (!record && recordCheck.Check(value))
      record = { id: value[0], head: value[1], parts: [], partCount: value[2] }
    else if (!record && isRecord(value) && value.sha256 === hash.copy().digest('hex')) isWhole = true
    else throw new BadBackup(`is damaged, at line ${number} or before it`)
    hash.update(line)
    if (!record || record.parts.length < record.partCount) continue
    yield [record.id, { head: record.head, parts: record.parts }]
    record = undefined
  }
  if (!isWhole) throw new BadBackup('is cut short')
}
