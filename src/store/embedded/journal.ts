import type { FileHandle } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from 'pino'
import { messageOf } from '../../support/errors.ts'
import { type Directory, type JournalFile, unusable, writeAt } from './directory.ts'
import { encodeFrame, FILE_HEADER, readFrames } from './frames.ts'

const RETRY_MS = 250

/** The files behind the embedded store: a snapshot, and the logs of all that has happened since. */
export class Journal {
  readonly #directory: Directory
  readonly #log: Logger
  /** Why writes are failing, while they are. */
  failure: string | undefined
  #generation = 1
  #file: FileHandle | undefined
  #offset = 0
  #olderBytes = 0
  #isClosing = false

  constructor(directory: Directory, log: Logger) {
    this.#directory = directory
    this.#log = log
  }

  get bytes(): number {
    return this.#olderBytes + this.#offset
  }

  async open(visit: (payload: Buffer) => void): Promise<void> {
    try {
      const files = await this.#directory.currentFiles()
      for (const [n, file] of files.entries()) await this.#replay(file, files.slice(n + 1), visit)
      if (files.length === 0) this.#offset = await this.#directory.create({ generation: 1, type: 'log' }, [])
      await this.#resume()
      await this.#directory.removeBefore(files[0]?.generation ?? 1)
    } catch (error) {
      throw unusable(error)
    }
  }

  append(payload: readonly string[]): Promise<void> {
    const frame = encodeFrame(payload)
    return this.#insist(async () => {
      await writeAt(this.#file as FileHandle, frame, this.#offset)
      this.#offset += frame.length
    })
  }

  /** Starts a new log, and returns its generation. No append may be in flight. */
  async rotate(): Promise<number> {
    const generation = this.#generation + 1
    await this.#insist(async () => {
      await this.#directory.create({ generation, type: 'log' }, [])
      const previous = this.#file
      this.#file = await this.#directory.openLog(generation)
      await previous?.close()
    })
    this.#generation = generation
    this.#olderBytes += this.#offset
    this.#offset = FILE_HEADER.length
    return generation
  }

  /** Replaces all that precedes log `generation` by a snapshot. Appends go on meanwhile. */
  async replaceHistory(generation: number, frames: AsyncIterable<Buffer>): Promise<void> {
    this.#olderBytes = await this.#directory.create({ generation, type: 'snapshot' }, frames)
    await this.#directory.removeBefore(generation)
  }

  stopRetrying(): void {
    this.#isClosing = true
  }

  /** An empty frame follows the last write, so that later damage to that write cannot pass for a torn one. */
  async close(): Promise<void> {
    if (this.#file && !this.failure) await this.append([]).catch(() => {})
    await this.#file?.close()
  }

  async #replay(file: JournalFile, later: readonly JournalFile[], visit: (payload: Buffer) => void): Promise<void> {
    const { soundBytes, rest } = await readFrames(this.#directory.pathOf(file), visit)
    const isTorn = rest === 'one frame' && later.length === 0
    if (rest !== 'nothing' && !isTorn) throw this.#directory.damageAt(soundBytes, file, later)
    this.#olderBytes += this.#offset
    this.#offset = soundBytes
    this.#generation = file.generation
  }

  async #resume(): Promise<void> {
    this.#file = await this.#directory.openLog(this.#generation)
    const tornBytes = (await this.#file.stat()).size - this.#offset
    if (tornBytes > 0) {
      this.#log.warn({ bytes: tornBytes }, 'dropped an unfinished write at the end of the journal')
      await this.#file.truncate(this.#offset)
    }
    // What a killed process wrote last is served from now on, so it must be on the disk and not just in its cache.
    await this.#file.datasync()
  }

  /** Memory holds the write already, so it cannot be dropped: it is repeated, in place, until the disk takes it. */
  async #insist(write: () => Promise<void>): Promise<void> {
    for (;;) {
      try {
        if (this.failure && this.#isClosing) throw new Error(this.failure)
        await write()
        if (this.failure) this.#log.info('the journal can be written again')
        this.failure = undefined
        return
      } catch (error) {
        if (!this.failure) this.#log.error({ reason: messageOf(error) }, 'the journal cannot be written')
        this.failure = (error as NodeJS.ErrnoException).code ?? messageOf(error)
        if (this.#isClosing) throw error
        await sleep(RETRY_MS)
      }
    }
  }
}
