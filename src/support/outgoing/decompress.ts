import type { Transform } from 'node:stream'
import { createBrotliDecompress, createUnzip, createZstdDecompress } from 'node:zlib'
import { type Answer, headerOf } from './answer.ts'

const DECOMPRESSORS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
  ['zstd', createZstdDecompress],
])

/** toolhook asks for answers as they are, but some servers and proxies compress them all the same. */
export async function decompressed(answer: Answer, maxBytes: number): Promise<Answer> {
  const encoding = headerOf(answer, 'content-encoding')?.toLowerCase()
  if (!encoding || encoding === 'identity' || answer.body.length === 0) return answer
  const unreadable = (flaw: Answer['flaw']): Answer => ({ ...answer, body: Buffer.alloc(0), flaw })
  const create = DECOMPRESSORS.get(encoding)
  if (answer.flaw || !create) return unreadable(answer.flaw ?? 'wrongly compressed')
  const chunks: Buffer[] = []
  let bytes = 0
  try {
    for await (const chunk of create().end(answer.body)) {
      bytes += chunk.length
      if (bytes > maxBytes) return unreadable('too large')
      chunks.push(chunk)
      await answer.share?.add(chunk.length)
    }
  } catch {
    return unreadable('wrongly compressed')
  }
  return { ...answer, body: Buffer.concat(chunks) }
}
