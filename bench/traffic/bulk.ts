import { usualCall } from './calls.ts'
import { pairs, type Workload } from './workload.ts'

/** Makes a JSON value of about that many bytes. */
export type Filler = (bytes: number) => string

export const longString: Filler = (bytes) =>
  JSON.stringify(''.padEnd(bytes, 'A line of a long document, as a tool reads it.\n'))

export const denseStructure: Filler = (bytes) => {
  const rows: string[] = []
  for (let size = 0; size < bytes; ) {
    const id = rows.length
    const row = JSON.stringify({
      id,
      sku: `s${id}`,
      price: (id % 997) / 4,
      live: id % 3 > 0,
      at: { y: id % 7, x: [1, 2] },
    })
    rows.push(row)
    size += row.length + 1
  }
  return `[${rows.join(',')}]`
}

/** The bulk is in the arguments, which both events carry and which decide whether they pair. */
export function bulkyPairs(filler: Filler, bytes: number): Workload {
  const bulk = filler(bytes)
  return pairs({
    call: (number) => ({ ...usualCall(number), argumentsJson: `{"number":${number},"content":${bulk}}` }),
    openCalls: 16,
  })
}
