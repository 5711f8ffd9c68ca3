import * as fc from 'fast-check'
import t from 'tap'
import { openDatabaseInMemory } from '../../src/store/sqlite/directory.ts'
import { Lookups } from '../../src/store/sqlite/lookups.ts'
import { holds } from '../fixtures/property.ts'

/** So small that most runs file, split and drop segments many times. */
const LIMITS = { unfiled: 6, segment: 10 }
const INDEXES = ['conv', 'run'].flatMap((name) => ['a', 'b'].map((value) => ({ name, value })))

const memberAt = (place) => String(Math.max(place, 0)).padStart(4, '0')

// A member is new, or lies some way behind the newest. A removal picks among what has been added.
const change = fc.oneof(
  { weight: 5, arbitrary: fc.record({ index: fc.nat(3), behind: fc.constant(0) }) },
  { weight: 2, arbitrary: fc.record({ index: fc.nat(3), behind: fc.nat(80) }) },
  { weight: 3, arbitrary: fc.record({ removes: fc.nat(), count: fc.constantFrom(1, 1, 1, 12) }) },
)
const bound = fc.option(fc.nat(150).map(memberAt), { nil: undefined })
const transaction = fc.record({
  changes: fc.array(change, { maxLength: 12 }),
  ending: fc.constantFrom('commit', 'commit', 'commit', 'fail', 'reopen'),
  range: fc.record({ descending: fc.boolean(), after: bound, until: bound, limit: fc.nat(30) }),
})

const seen = { splits: 0, drops: 0 }

function scansAsASetDoes(transactions) {
  using sql = openDatabaseInMemory()
  let lookups = new Lookups(sql, LIMITS)
  let [model, newest, segments] = [INDEXES.map(() => new Set()), 0, 1]
  const added = []

  function apply(sets, { index, behind, removes, count }) {
    if (removes === undefined) {
      const member = memberAt(++newest - behind)
      lookups.add(INDEXES[index].name, INDEXES[index].value, member)
      sets[index].add(member)
      added.push([index, member])
    } else
      for (const [index, member] of added.slice(removes % added.length).slice(0, count)) {
        lookups.remove(INDEXES[index].name, INDEXES[index].value, member)
        sets[index].delete(member)
      }
  }

  return transactions.every(({ changes, ending, range }) => {
    const [sets, rollBack, failure] = [structuredClone(model), lookups.begin(), new Error('the disk is full')]
    try {
      sql.transact(() => {
        for (const each of changes) apply(sets, each)
        lookups.save()
        if (ending === 'fail') throw failure
      })
      model = sets
    } catch (error) {
      if (error !== failure) throw error
      rollBack()
    }
    if (ending === 'reopen') lookups = new Lookups(sql, LIMITS)
    const before = segments
    segments = sql.number('SELECT count(*) FROM segments')
    if (segments !== before) seen[segments > before ? 'splits' : 'drops']++

    const sizesAreTrue = sql.number('SELECT sum(size) FROM segments') === sql.number('SELECT count(*) FROM lookups')
    const agrees = (index, n, { descending, after, until, limit }) => {
      const [low = '', high = '~'] = descending ? [until, after] : [after, until]
      const within = [...model[n]].filter((member) => low < member && member < high).sort()
      const expected = (descending ? within.reverse() : within).slice(0, limit)
      return String(lookups.scan({ ...index, descending, after, until, limit })) === String(expected)
    }
    return sizesAreTrue && INDEXES.every((index, n) => agrees(index, n, range) && agrees(index, n, { limit: 1000 }))
  })
}

t.test('lookups', async (t) => {
  const property = fc.property(fc.array(transaction, { minLength: 20, maxLength: 50 }), scansAsASetDoes)
  await holds(t, 'scan as sets do, through late members, removals, failures and reopening', property, 100)
  t.ok(seen.splits > 100 && seen.drops > 10, `${seen.splits} splits and ${seen.drops} dropped segments were crossed`)
})
