import type { IncomingHttpHeaders } from 'node:http'
import { promisify } from 'node:util'
import { brotliDecompress, unzip, zstdDecompress } from 'node:zlib'
import type { Answer } from './answer.ts'

type Decompressor = (bytes: Buffer, options: { maxOutputLength: number }) => Promise<Buffer>

const DECOMPRESSORS = new Map<string, Decompressor>([
  ['gzip', promisify(unzip)],
  ['x-gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
  ['zstd', promisify(zstdDecompress)],
])

export function encodingOf(headers: IncomingHttpHeaders): string | undefined {
  const encoding = headers['content-encoding']?.toString().trim().toLowerCase()
  return encoding === 'identity' ? undefined : encoding || undefined
}

/** toolhook asks for answers as they are, but some servers and proxies compress them all the same. */
export async function decompressed(answer: Answer, maxOutputLength: number): Promise<Answer> {
  const encoding = encodingOf(answer.headers)
  if (!encoding || answer.body.length === 0) return answer
  const unreadable = (flaw: Answer['flaw']): Answer => ({ ...answer, body: Buffer.alloc(0), flaw })
  const decompress = DECOMPRESSORS.get(encoding)
  if (answer.flaw || !decompress) return unreadable(answer.flaw ?? 'wrongly compressed')
  try {
    return { ...answer, body: await decompress(answer.body, { maxOutputLength }) }
  } catch (error) {
    return unreadable(error instanceof RangeError ? 'too large' : 'wrongly compressed')
  }
}
