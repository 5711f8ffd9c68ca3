import { type FilledPair, filledStores } from '../fixtures/filled-stores.ts'
import type { MemoryUse } from '../lab/memory-use.ts'
import { type Figure, under } from '../report/figures.ts'
import type { Scenario } from './scenario.ts'

function bytesForACall({ store, large: { server, calls, before, after } }: FilledPair): Figure[] {
  const growth = (what: string, part: keyof MemoryUse, limit: number): Figure =>
    under(`${server.name}: ${what}`, (after[part] - before[part]) / calls, limit, 'B')
  return [
    growth('resident memory', 'resident', 2000),
    growth('heap and buffers, after a full collection', 'live', 2000),
    ...(store === 'redis' ? [growth('used_memory of Redis', 'redis', 3000)] : []),
  ]
}

export const space: Scenario = {
  summary: 'Growth for each finished call of two events, over 1,000,000 calls',
  run: async ({ options }) => (await filledStores(options)).flatMap(bytesForACall),
}
