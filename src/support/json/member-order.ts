/** Members go by the rank of their keys, a whole number below 2 ** 28, and then by the keys themselves. */
export type Rank = (key: string) => number

export const ALPHABETICAL: Rank = () => 0

/** As good an order for a comparison, and far quicker to reach in a wide object. The hash is FNV-1a. */
export const BY_HASH: Rank = (key) => {
  let hash = 0x811c9dc5
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193)
  return hash >>> 4
}

const MAX_MEMBERS = 2 ** 25
const WIDE = 64

/** The indexes of `keys`, in order. Of a repeated key only the last stays. */
export function orderOf(keys: readonly string[], rank: Rank): number[] {
  const ranks = keys.map(rank)
  const byKey = (a: number, b: number): number =>
    keys[a] === keys[b] ? b - a : (keys[a] as string) < (keys[b] as string) ? -1 : 1
  const sorted = (indexes: number[]): number[] =>
    indexes
      .sort((a, b) => (ranks[a] as number) - (ranks[b] as number) || byKey(a, b))
      .filter((index, n) => n === 0 || keys[index] !== keys[indexes[n - 1] as number])
  if (keys.length <= WIDE) return sorted(keys.map((_, n) => n))

  // Numbers sort without a call for each comparison, so keys are compared only within a run of one rank.
  const packed = new Float64Array(ranks).map((each, n) => each * MAX_MEMBERS + n).sort()
  const rankAt = (n: number): number => Math.floor((packed[n] as number) / MAX_MEMBERS)
  const order: number[] = []
  let run: number[] = []
  for (let n = 0; n < packed.length; n++) {
    run.push((packed[n] as number) - rankAt(n) * MAX_MEMBERS)
    if (rankAt(n + 1) === rankAt(n)) continue
    for (const index of run.length === 1 ? run : sorted(run)) order.push(index)
    run = []
  }
  return order
}
