import { randomBytes } from 'node:crypto'
import { createWriteStream, openSync, realpathSync, rmSync, statSync } from 'node:fs'
import { open, rename } from 'node:fs/promises'
import { dirname } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { messageOf } from '../../support/errors.ts'
import { Failure } from './failure.ts'

const INTERRUPTIONS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

export function unwritable(file: string, reason: string): Failure {
  return new Failure('failed', `${file} cannot be written: ${reason}`)
}

/** Renaming over a link or a device, such as /dev/stdout, would replace it instead of writing to it. */
export function replaceablePath(file: string): string {
  try {
    const found = statSync(file, { throwIfNoEntry: false })
    if (file !== '-' && found?.isFile() !== false) return found ? realpathSync(file) : file
  } catch (error) {
    throw unwritable(file, messageOf(error))
  }
  throw new Failure('usage', `${file} must be a file, as it is checked and then put in place whole`)
}

/** Removes the file at the end of the scope, or when a signal ends the process first. */
function removing(file: string): Disposable {
  const remove = (): void => {
    rmSync(file, { force: true })
    for (const signal of INTERRUPTIONS) process.off(signal, interrupt)
  }
  const interrupt = (signal: NodeJS.Signals): void => {
    remove()
    process.kill(process.pid, signal)
    // The first process of a container outlives that.
    process.exit(1)
  }
  for (const signal of INTERRUPTIONS) process.on(signal, interrupt)
  return { [Symbol.dispose]: remove }
}

/** Replaces `file` only by a private one that is whole, is on the disk, and has passed `check`. */
export async function replaceFile<Result>(
  file: string,
  chunks: AsyncIterable<Buffer>,
  check: (written: string) => Promise<Result>,
): Promise<Result> {
  const unfinished = `${file}.${randomBytes(4).toString('hex')}.unfinished`
  using _unfinished = removing(unfinished)
  await pipeline(chunks, createWriteStream(unfinished, { fd: openSync(unfinished, 'wx', 0o600), flush: true }))
  const result = await check(unfinished)
  await rename(unfinished, file)
  await using directory = await open(dirname(file))
  await directory.sync()
  return result
}
