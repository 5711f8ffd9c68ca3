import { memoryLimit } from '../../config/memory-limit.ts'
import { SetupError } from '../../support/errors.ts'

/** Node, the libraries and the requests in flight need this much beside the store. */
const RESERVED_BYTES = 160 * 2 ** 20
const SMALLEST_DEFAULT_BYTES = 16 * 2 ** 20
const LARGEST_SHARE = 0.8

const mebibytes = (bytes: number): number => Math.ceil(bytes / 2 ** 20)

/** How much the embedded store may hold. By default it leaves the garbage collector as much again. */
export function memoryBudget(wanted: number | undefined): number {
  if (wanted === undefined) return Math.max(Math.floor((memoryLimit() - RESERVED_BYTES) / 2), SMALLEST_DEFAULT_BYTES)
  if (wanted <= memoryLimit() * LARGEST_SHARE) return wanted
  const needed = mebibytes(wanted * 1.5)
  throw new SetupError(
    `MEMORY_BUDGET does not fit the ${mebibytes(memoryLimit())} MiB that this process may use: lower it, ` +
      `or give the process ${needed} MiB and NODE_OPTIONS=--max-old-space-size=${needed}`,
  )
}
