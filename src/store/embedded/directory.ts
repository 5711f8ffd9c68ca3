import { chmodSync, closeSync, constants, mkdirSync, openSync, readdirSync, statSync } from 'node:fs'
import { type FileHandle, open, readdir, rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { tryLock } from 'fs-native-extensions'
import { messageOf, SetupError } from '../../support/errors.ts'
import { damaged, FILE_HEADER } from './frames.ts'

/** Snapshot N holds all that came before log N. */
export interface JournalFile {
  readonly generation: number
  readonly type: 'snapshot' | 'log'
}

/** Each write returns once its bytes are on the disk, which saves a separate fdatasync. */
const SYNCED_WRITES = constants.O_WRONLY | constants.O_DSYNC
const UNFINISHED = 'journal.unfinished-'
const USUAL_NAMES = /^(journal[.-]|credentials\.env|lock$|lost\+found$)/

export function unusable(error: unknown): SetupError {
  return error instanceof SetupError ? error : new SetupError(`DATA_DIR cannot be used: ${messageOf(error)}`)
}

/** Closing a directory such as /tmp, or a project's root, would lock out its other users. */
function isOursAlone(path: string): boolean {
  return statSync(path).uid === process.getuid?.() && readdirSync(path).every((name) => USUAL_NAMES.test(name))
}

export async function writeAt(file: FileHandle, bytes: Buffer, position: number): Promise<void> {
  for (let done = 0; done < bytes.length; )
    done += (await file.write(bytes, done, bytes.length - done, position + done)).bytesWritten
}

/** DATA_DIR, held by this process alone. */
export class Directory {
  readonly path: string
  readonly #lock: number

  /** The lock is the kernel's, so it ends with its process, however that ends. */
  constructor(path: string) {
    this.path = path
    try {
      mkdirSync(path, { recursive: true, mode: 0o700 })
      if (isOursAlone(path)) chmodSync(path, 0o700)
      this.#lock = openSync(join(path, 'lock'), 'a', 0o600)
    } catch (error) {
      throw unusable(error)
    }
    if (tryLock(this.#lock)) return
    this.release()
    throw new SetupError(`DATA_DIR ${path} is in use by another toolhook. Replicas need REDIS_URL`)
  }

  release(): void {
    closeSync(this.#lock)
  }

  pathOf({ generation, type }: JournalFile): string {
    return join(this.path, `journal-${String(generation).padStart(8, '0')}.${type}`)
  }

  /** The newest snapshot, if any, and the logs after it. */
  async currentFiles(): Promise<JournalFile[]> {
    const files = await this.#files()
    const snapshot = files.findLast(({ type }) => type === 'snapshot')
    const first = (snapshot ?? files[0])?.generation ?? 1
    if (!snapshot && first > 1) throw damaged(this.pathOf({ generation: first, type: 'snapshot' }), 'is missing')
    const logs = files.filter(({ generation, type }) => type === 'log' && generation >= first)
    const gap = logs.findIndex(({ generation }, n) => generation !== first + n)
    if (gap !== -1 || (snapshot && logs.length === 0))
      throw damaged(this.pathOf({ generation: first + Math.max(gap, 0), type: 'log' }), 'is missing')
    return snapshot ? [snapshot, ...logs] : logs
  }

  /** A log holds differences from the logs before it, so giving up part of one gives up those that follow. */
  damageAt(offset: number, file: JournalFile, later: readonly JournalFile[]): SetupError {
    const quoted = (each: JournalFile): string => `'${this.pathOf(each).replaceAll("'", "'\\''")}'`
    const removals = file.type === 'log' ? later.map((log) => `rm ${quoted(log)}`).reverse() : []
    const command = [...removals, `truncate -s ${offset} ${quoted(file)}`].join(' && ')
    const wayOut = `copy it aside and give up what follows the damage with: ${command}`
    return damaged(this.pathOf(file), `is damaged at byte ${offset}`, wayOut)
  }

  openLog(generation: number): Promise<FileHandle> {
    return open(this.pathOf({ generation, type: 'log' }), SYNCED_WRITES)
  }

  /** Makes a file appear whole or not at all, and returns its size. */
  async create(file: JournalFile, frames: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<number> {
    const unfinished = join(this.path, UNFINISHED + file.type)
    const handle = await open(unfinished, SYNCED_WRITES | constants.O_CREAT | constants.O_TRUNC, 0o600)
    let size = FILE_HEADER.length
    try {
      await writeAt(handle, FILE_HEADER, 0)
      for await (const frame of frames) {
        await writeAt(handle, frame, size)
        size += frame.length
      }
      await rename(unfinished, this.pathOf(file))
    } finally {
      await handle.close()
      await rm(unfinished, { force: true })
    }
    const directory = await open(this.path)
    await directory.sync().finally(() => directory.close())
    return size
  }

  /** Removes what snapshot `generation` has replaced, and any snapshot that a crash cut short. */
  async removeBefore(generation: number): Promise<void> {
    await rm(join(this.path, `${UNFINISHED}snapshot`), { force: true })
    for (const file of await this.#files()) if (file.generation < generation) await rm(this.pathOf(file))
  }

  async #files(): Promise<JournalFile[]> {
    return (await readdir(this.path)).sort().flatMap((name) => {
      const [, generation, type] = /^journal-(\d{8})\.(snapshot|log)$/.exec(name) ?? []
      return type === 'snapshot' || type === 'log' ? { generation: Number(generation), type } : []
    })
  }
}
