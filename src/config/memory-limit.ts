import { totalmem } from 'node:os'
import { getHeapStatistics } from 'node:v8'
import { MIB } from '../support/units.ts'

/** The number that a flag of Node's is last given, however it is spelled, or NaN. */
function flagValue(name: string): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ').replaceAll('_', '-').replaceAll('"', '')
  return Number([...flags.matchAll(new RegExp(`--${name}[= ]+(\\S+)`, 'g'))].at(-1)?.[1])
}

/** The tightest of the limits on this process: Node's heap, the container and the machine. */
export function memoryLimit(): number {
  const available = Math.min(process.constrainedMemory() || Number.POSITIVE_INFINITY, totalmem())
  // V8's own figure adds the young generation, where nothing stays, and which can dwarf a small old space.
  // As in Node, a percentage overrides a size.
  const heap =
    Math.floor((available * flagValue('max-old-space-size-percentage')) / 100 / MIB) * MIB ||
    flagValue('max-old-space-size') * MIB ||
    getHeapStatistics().heap_size_limit
  return Math.min(heap, available)
}
