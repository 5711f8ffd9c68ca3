import { open } from 'node:fs/promises'
import { join } from 'node:path'
import { Redis } from 'ioredis'
import { scratchDir } from '../../test/fixtures/scratch-dir.ts'
import type { Lab } from '../lab/lab.ts'
import type { Store } from '../options.ts'
import { median } from '../report/statistics.ts'
import { millisecondsOf } from './client.ts'
import { CONNECTIONS } from './wrk.ts'

type WriteGroup = (bodies: Buffer[]) => Promise<unknown>

async function toDisk(lab: Lab): Promise<WriteGroup> {
  const file = lab.adopt(await open(join(scratchDir(), 'bytes'), 'a'))
  return async (bodies) => {
    await file.writev(bodies)
    await file.datasync()
  }
}

async function toRedis(lab: Lab): Promise<WriteGroup> {
  const client = new Redis((await lab.redis()).url)
  lab.adopt({ close: () => client.disconnect() })
  let keys = 0
  return (bodies) => Promise.all(bodies.map((body) => client.set(`body:${keys++}`, body)))
}

/**
 * The milliseconds that the disk or Redis alone needs for one body, at its best: in groups as large as the connections
 * allow, with one sync for each group.
 */
export async function rawWriteTime(lab: Lab, store: Store, body: Buffer, count: number): Promise<number> {
  const write = await (store === 'embedded' ? toDisk(lab) : toRedis(lab))
  const writeAll = async (): Promise<void> => {
    for (let left = count; left > 0; left -= CONNECTIONS) await write(Array(Math.min(left, CONNECTIONS)).fill(body))
  }
  const times: number[] = []
  for (let round = 0; round <= lab.options.rounds; round++) times.push(await millisecondsOf(writeAll))
  return median(times.slice(1)) / count
}
