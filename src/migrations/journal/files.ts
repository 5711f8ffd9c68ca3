import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { SetupError } from '../../support/errors.ts'
import { damagedJournal, readFrames } from './frames.ts'

/** Snapshot N holds all that came before log N. */
interface JournalFile {
  readonly generation: number
  readonly type: 'snapshot' | 'log'
}

export function journalPath(directory: string, { generation, type }: JournalFile): string {
  return join(directory, `journal-${String(generation).padStart(8, '0')}.${type}`)
}

export function journalFiles(directory: string): JournalFile[] {
  return readdirSync(directory)
    .sort()
    .flatMap((name) => {
      const [, generation, type] = /^journal-(\d{8})\.(snapshot|log)$/.exec(name) ?? []
      return type === 'snapshot' || type === 'log' ? { generation: Number(generation), type } : []
    })
}

/** The newest snapshot, if any, and the logs after it. */
function currentFiles(directory: string): JournalFile[] {
  const missing = (file: JournalFile): SetupError => damagedJournal(journalPath(directory, file), 'is missing')
  const files = journalFiles(directory)
  const snapshot = files.findLast(({ type }) => type === 'snapshot')
  const first = (snapshot ?? files[0])?.generation ?? 1
  if (!snapshot && first > 1) throw missing({ generation: first, type: 'snapshot' })
  const logs = files.filter(({ generation, type }) => type === 'log' && generation >= first)
  const gap = logs.findIndex(({ generation }, n) => generation !== first + n)
  if (gap !== -1 || (snapshot && logs.length === 0))
    throw missing({ generation: first + Math.max(gap, 0), type: 'log' })
  return snapshot ? [snapshot, ...logs] : logs
}

/** A log holds differences from the logs before it, so giving up part of one gives up those that follow. */
function damageAt(offset: number, path: string, laterLogs: readonly string[]): SetupError {
  const quoted = (each: string): string => `'${each.replaceAll("'", "'\\''")}'`
  const removals = laterLogs.map((log) => `rm ${quoted(log)}`).reverse()
  const command = [...removals, `truncate -s ${offset} ${quoted(path)}`].join(' && ')
  return damagedJournal(
    path,
    `is damaged at byte ${offset}`,
    `copy it aside and give up what follows the damage with: ${command}`,
  )
}

/** Passes on each frame, oldest first. A last write that a crash tore was never acknowledged: this gives its size. */
export async function readJournal(directory: string, visit: (payload: Buffer) => void): Promise<number> {
  const files = currentFiles(directory)
  for (const [n, file] of files.entries()) {
    const path = journalPath(directory, file)
    const later = files.slice(n + 1).map((each) => journalPath(directory, each))
    const { soundBytes, rest } = await readFrames(path, visit)
    if (rest === 'one frame' && later.length === 0) return statSync(path).size - soundBytes
    if (rest !== 'nothing') throw damageAt(soundBytes, path, file.type === 'log' ? later : [])
  }
  return 0
}
