import { createReadStream } from 'node:fs'
import { messageOf } from '../../support/errors.ts'
import { Failure } from './failure.ts'

/** The bytes of a file, or of standard input for `-`. It stops reading as soon as there are too many. */
export async function readBody(file: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = []
  let size = 0
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      size += chunk.length
      if (size > maxBytes) throw new Error(`it is larger than MAX_BODY_BYTES, ${maxBytes}`)
      chunks.push(chunk)
    }
  } catch (error) {
    throw new Failure('failed', `${file} cannot be read: ${messageOf(error)}`)
  }
  return Buffer.concat(chunks)
}
