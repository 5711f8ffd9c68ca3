// Format 1 kept the embedded store in a journal. Each of its files is a line with its format, then frames: a mark, the
// payload's length and CRC-32, the CRC-32 of those three, and the payload.
import { open } from 'node:fs/promises'
import { crc32 } from 'node:zlib'
import { SetupError } from '../../support/errors.ts'

const FILE_HEADER = Buffer.from('toolhook journal, format 1\n')

/** These bytes never occur in UTF-8, so no payload can imitate a frame. */
const MARK = Buffer.from([0xff, 0xfe, 0xfd, 0xfc])
const LENGTH_AT = 4
const PAYLOAD_CRC_AT = 8
const HEADER_CRC_AT = 12
const HEADER_BYTES = 16
const READ_BYTES = 2 * 2 ** 20

function isHeader(bytes: Buffer): boolean {
  return bytes.length >= HEADER_BYTES && crc32(bytes.subarray(0, HEADER_CRC_AT)) === bytes.readUInt32LE(HEADER_CRC_AT)
}

function frameLength(header: Buffer): number {
  return HEADER_BYTES + header.readUInt32LE(LENGTH_AT)
}

function holdsHeader(bytes: Buffer): boolean {
  for (let at = bytes.indexOf(MARK); at !== -1; at = bytes.indexOf(MARK, at + 1))
    if (isHeader(bytes.subarray(at))) return true
  return false
}

export function damagedJournal(path: string, fault: string, wayOut = 'move it aside to start empty'): SetupError {
  return new SetupError(`${path} ${fault}. Nothing was changed. Restore DATA_DIR from a backup, or ${wayOut}`)
}

export interface Soundness {
  readonly soundBytes: number
  /** What follows them. A frame is synced before the next begins, so a crash can tear only the last. */
  readonly rest: 'nothing' | 'one frame' | 'several frames'
}

/** Passes on each frame's payload, up to the first that is not sound. */
export async function readFrames(path: string, visit: (payload: Buffer) => void): Promise<Soundness> {
  const file = await open(path)
  try {
    const { size } = await file.stat()
    const read = async (from: number, length: number): Promise<Buffer> => {
      const buffer = Buffer.allocUnsafe(Math.min(length, size - from))
      return buffer.subarray(0, (await file.read(buffer, 0, buffer.length, from)).bytesRead)
    }
    if (!FILE_HEADER.equals(await read(0, FILE_HEADER.length)))
      throw damagedJournal(path, 'is damaged in its first line')

    let offset = FILE_HEADER.length
    let ahead: Buffer = Buffer.alloc(0)
    while (offset < size) {
      if (ahead.length < HEADER_BYTES) ahead = await read(offset, READ_BYTES)
      if (!isHeader(ahead)) break
      const length = frameLength(ahead)
      if (ahead.length < length) ahead = await read(offset, Math.max(length, READ_BYTES))
      const payload = ahead.subarray(HEADER_BYTES, length)
      if (ahead.length < length || crc32(payload) !== ahead.readUInt32LE(PAYLOAD_CRC_AT)) break
      visit(payload)
      offset += length
      ahead = ahead.subarray(length)
    }

    if (offset === size) return { soundBytes: offset, rest: 'nothing' }
    let hasMore = isHeader(ahead) && offset + frameLength(ahead) < size
    for (let at = offset + 1; at < size && !hasMore; at += READ_BYTES)
      hasMore = holdsHeader(await read(at, READ_BYTES + HEADER_BYTES))
    return { soundBytes: offset, rest: hasMore ? 'several frames' : 'one frame' }
  } finally {
    await file.close()
  }
}
