import { until } from '../../test/fixtures/until.ts'
import type { Server } from './server.ts'

/** In bytes. */
export interface MemoryUse {
  resident: number
  live: number
  redis: number
}

/** The Node flags that `memoryUseOf` needs. */
export const HEAP_PROBE = ['--expose-gc', `--import=${new URL('heap-probe.js', import.meta.url)}`]

export async function memoryUseOf(server: Server): Promise<MemoryUse> {
  const resident = server.residentBytes()
  const printedBefore = server.stderr.length
  process.kill(Number(server.pid), 'SIGUSR2')
  const live = await until('the heap is measured', () =>
    server.stderr.slice(printedBefore).match(/live bytes: (\d+)\n/),
  )
  return { resident, live: Number(live[1]), redis: Number((await server.redis?.info())?.used_memory ?? 0) }
}
