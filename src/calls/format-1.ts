// A call that format 1 stored is in only the indexes and tallies of that format. Saving it adds it to the others,
// so a new index needs no migration of its own: just a name that is not listed here.
import type { Index, IndexRows } from '../store/contract.ts'

const INDEX_NAMES = new Set(['state', 'calls', 'conv', 'run', 'id', 'tool', 'result', 'family'])
const TALLY_GROUPS = new Set(['tools', 'periods'])

export function wasInFormat1({ name }: Index): boolean {
  return INDEX_NAMES.has(name)
}

export function rowsInFormat1({ entries, tallies }: IndexRows): IndexRows {
  return { entries: entries.filter(wasInFormat1), tallies: tallies.filter(({ group }) => TALLY_GROUPS.has(group)) }
}
