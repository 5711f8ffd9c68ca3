import t from 'tap'
import { KINDS } from '../src/kinds.ts'

t.test('each kind of record has a letter and a name of its own', async (t) => {
  for (const field of ['letter', 'name']) t.equal(new Set(KINDS.map((kind) => kind[field])).size, KINDS.length, field)
})
