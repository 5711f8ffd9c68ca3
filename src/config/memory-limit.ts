import { totalmem } from 'node:os'
import { getHeapStatistics } from 'node:v8'
import { MIB } from '../support/units.ts'

/** V8's own figure adds the young generation, where nothing stays. On Node 24 that can dwarf a small old space. */
function heapLimit(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ')
  const oldSpace = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1]
  return Number(oldSpace) * MIB || getHeapStatistics().heap_size_limit
}

/** The tightest of the limits on this process: Node's heap, the container and the machine. */
export function memoryLimit(): number {
  const container = process.constrainedMemory() || Number.POSITIVE_INFINITY
  return Math.min(heapLimit(), container, totalmem())
}
