import * as fc from 'fast-check'
import t from 'tap'
import { IN_MEMORY } from '../../src/config/settings.ts'
import { MAX_READ_BYTES, NO_ROWS } from '../../src/store/contract.ts'
import { isIdOf, positionAt, SHARD_COUNT } from '../../src/store/ids.ts'
import { eachPage, readPage, scanMembers } from '../../src/store/paging.ts'
import { startCluster } from '../fixtures/cluster.ts'
import { holds } from '../fixtures/property.ts'
import { during, testOnBothStores, testWithRedis } from '../fixtures/suites.ts'
import { creating, memberOf, NOTE, newNote, openDatabase, remove, save, topicIndex } from './notes.ts'

const ALL = Number.POSITIVE_INFINITY

async function conformance(t, settings) {
  let database = await openDatabase(settings)
  t.teardown(() => database.close())
  const first = () => database.partitions[0]
  const stored = async ({ id }) => (await first().read([id], ALL))[0]
  const listed = (topic) => scanMembers(database, { indexes: [topicIndex(topic)], limit: 100_000 })
  async function reopen() {
    if (settings.DATA_DIR === IN_MEMORY) return
    await database.close()
    database = await openDatabase(settings)
  }

  await t.test('text comes back as it went in', async (t) => {
    const parts = [
      '',
      '[] {} 12345678901234567890',
      'é 日本 🙂 \r\n\t"\\',
      '7 2 like a head',
      '',
      'x'.repeat(2 ** 20),
      '',
    ]
    const note = newNote({ colour: '"grün" __proto__ 🙂', topic: 'text', parts })
    await save(database, note)
    await reopen()
    t.strictSame(await database.get(NOTE, note.id), note)
    t.strictSame([...(await database.tallies('text'))], [[note.colour, 1]])
    t.equal(await database.get(NOTE, 'z0absent'), undefined)
  })

  await t.test('parts are kept, changed, emptied, added and dropped', async (t) => {
    const note = newNote()
    for (const parts of [['a', 'b'], ['a', 'c'], ['', 'c', 'd'], ['e'], ['e', '', ''], []]) {
      await save(database, { ...note, parts })
      t.strictSame((await stored(note)).parts, parts)
    }
  })

  await t.test('a commit that saw something else writes nothing, and is told what is there', async (t) => {
    const [taken, free] = [newNote({ topic: 'atomic' }), newNote({ topic: 'atomic' })]
    await save(database, taken)
    const mark = await first().lastChange()
    const current = await first().commit(creating([free, { ...taken, colour: 'blue' }], ['removed']))
    t.strictSame([...current], [[taken.id, await stored(taken)]])
    t.strictSame(await database.get(NOTE, taken.id), taken)
    t.equal(await stored(free), undefined)
    t.strictSame(await listed('atomic'), [memberOf(taken)])
    t.strictSame([...(await database.tallies('atomic'))], [['red', 1]])
    t.strictSame(await first().lastChange(), mark)
  })

  await t.test('a record that was only read is checked too, even if it was made anew alike', async (t) => {
    const note = newNote()
    await save(database, note)
    const step = { id: note.id, seen: await stored(note), added: NO_ROWS, removed: NO_ROWS }
    const reading = { ...creating([]), writes: [step] }
    t.equal(await first().commit(reading), undefined)
    t.strictSame(await stored(note), step.seen, 'reading leaves the version')
    await remove(database, note)
    t.strictSame([...(await first().commit(reading))], [[note.id, undefined]])
    await save(database, note)
    t.strictSame([...(await first().commit(reading)).keys()], [note.id])
  })

  await t.test('of rival commits, one wins, and their neighbours are unharmed', async (t) => {
    const prize = newNote()
    const rivals = Array.from({ length: 40 }, (_, n) => ({ ...prize, parts: [`rival ${n}`] }))
    const bystanders = rivals.map((_, n) => newNote({ parts: [`bystander ${n}`] }))
    const notes = rivals.flatMap((rival, n) => [rival, bystanders[n]])
    const refusals = await Promise.all(notes.map((note) => first().commit(creating([note]))))
    const winners = notes.filter((_, n) => !refusals[n])
    t.equal(winners.length, bystanders.length + 1)
    t.strictSame(await Promise.all(winners.map(({ id }) => database.get(NOTE, id))), winners)
  })

  await t.test('what differed is told only up to a limit, and every change still commits', async (t) => {
    const parts = ['x'.repeat(MAX_READ_BYTES / 4)]
    const notes = Array.from({ length: 12 }, () => newNote({ parts }))
    await save(database, ...notes)
    const blind = notes.map((note) => ({ ...note, parts: [] }))
    const together = await first().commit(creating(blind))
    const apart = await Promise.all(blind.map((note) => first().commit(creating([note]))))
    t.equal(together.size, 4)
    t.strictSame(apart.map(({ size }) => size).sort(), [...Array(8).fill(0), 1, 1, 1, 1])
    await reopen()
    await save(database, ...blind)
    t.strictSame(await Promise.all(notes.map(({ id }) => database.get(NOTE, id))), blind)
  })

  await t.test('every id that lasts is listed, whatever is written meanwhile', async (t) => {
    const make = (count) => Array.from({ length: count }, (_, n) => newNote({ parts: Array(n % 13).fill('part') }))
    const [lasting, passing] = [make(1200), make(300)]
    await first().commit(creating([...passing, ...lasting]))
    const listed = new Set()
    for (let from: string | null, pages = 0; from !== null; pages++) {
      if (pages === 100) throw new Error('the listing does not end')
      const { ids, next } = await first().ids(from)
      for (const id of ids) listed.add(id)
      from = next
      await remove(database, ...passing.splice(0, 100))
      // The embedded store lists in order of creation, so it has to end though writers outrun the reader.
      await first().commit(creating(make(settings.REDIS_URL ? 10 : 600)))
    }
    t.strictSame(
      lasting.filter(({ id }) => !listed.has(id)),
      [],
    )
    t.strictSame(
      [...listed].filter((id) => !isIdOf(NOTE, id)),
      [],
      'and nothing else',
    )
  })

  for (const topic of ['scan', 'lookup-scan'])
    await t.test(`scans keep to their direction, bounds and limit (${topic})`, async (t) => {
      // More than the embedded store leaves unfiled.
      const notes = Array.from({ length: 4500 }, (_, n) => newNote({ topic, time: (n * 7919) % 1000 }))
      await first().commit(creating(notes.slice(100)))
      await remove(database, ...notes.slice(100).filter(({ time }) => time >= 300 && time < 350))
      const isRemoved = (note, n) => n >= 100 && note.time >= 300 && note.time < 350
      await first().commit(creating(notes.slice(0, 100)))
      await reopen()
      const members = notes.flatMap((note, n) => (isRemoved(note, n) ? [] : memberOf(note))).sort()
      const bound = fc.option(fc.oneof(fc.constantFrom(...members), fc.nat(1100).map(positionAt)), { nil: undefined })
      const range = fc.record({ descending: fc.boolean(), after: bound, until: bound, limit: fc.nat(3000) })
      const scansAsAListDoes = fc.property(fc.array(range, { maxLength: 3 }), async (ranges) => {
        const expected = ranges.map(({ descending, after, until, limit }) => {
          const [low = '', high = '~'] = descending ? [until, after] : [after, until]
          const within = members.filter((member) => low < member && member < high)
          return (descending ? within.reverse() : within).slice(0, limit)
        })
        return (
          String(await first().scan(ranges.map((each) => ({ ...topicIndex(topic), ...each })))) === String(expected)
        )
      })
      await holds(t, 'as a sorted list does', scansAsAListDoes, 50)
      if (topic === 'scan')
        t.strictSame(await database.sizes([topicIndex('scan'), topicIndex('unused')]), [members.length, 0])
      t.strictSame(await listed('unused'), [])
    })

  await t.test('tallies are read by name, and vanish at zero', async (t) => {
    const notes = ['red', 'red', 'blue'].map((colour, shard) => newNote({ topic: 'tally', colour }, shard))
    await save(database, ...notes)
    t.strictSame([...(await database.tallies('tally', ['red', 'green']))], [['red', 2]])
    await remove(database, notes[2])
    t.strictSame([...(await database.tallies('tally'))], [['red', 2]])
  })

  await t.test('pages cover every partition in order, and end early at their size', async (t) => {
    const parts = ['x'.repeat(MAX_READ_BYTES / 8)]
    const notes = Array.from({ length: 20 }, (_, n) => newNote({ topic: 'pages', parts }, n % SHARD_COUNT))
    await save(database, ...notes)
    const query = { indexes: [topicIndex('pages')], descending: true, limit: 500 }
    const pages = []
    for await (const { found } of eachPage(database, NOTE, query)) pages.push(found.map(({ value }) => value.id))
    t.strictSame(pages.flat(), notes.map(({ id }) => id).reverse())
    t.strictSame(
      pages.map(({ length }) => length),
      [8, 8, 4],
    )
    t.equal((await readPage(database, NOTE, { ...query, limit: 2 })).next, memberOf(notes[18]))
    t.equal((await readPage(database, NOTE, { ...query, after: memberOf(notes[2]), limit: 2 })).next, null)
    t.ok((await first().read([notes[0].id, notes[16].id], 1))[0], 'a read gives its first record, however large')
    await remove(database, ...notes)
  })

  await t.test('changes are numbered without a gap, through forgetting and reopening', async (t) => {
    const start = await first().lastChange()
    await first().commit(creating([newNote()], ['a', 'b']))
    await first().commit(creating([newNote()]))
    await reopen()
    await first().commit(creating([], ['c']))
    const [earlier, later, ...more] = await first().changesAfter(start, 10)
    t.strictSame([earlier.changes, later.changes, more], [['a', 'b'], ['c'], []])
    t.strictSame([earlier.count, later.count], [start.count + 2, start.count + 3])
    t.ok(start.time <= earlier.time && earlier.time <= later.time)
    t.strictSame(await first().changesAfter(start, 1), [earlier])
    t.strictSame(await first().changesAfter(earlier, 10), [later])
    await first().forgetChanges(earlier)
    t.equal((await first().changesAfter(start, 10)).length, 2, 'only what is older is forgotten')
    await first().forgetChanges({ time: later.time + 1, count: 0 })
    t.strictSame(await first().changesAfter(start, 10), [])
    t.strictSame(await first().lastChange(), { time: later.time, count: later.count })
  })

  await t.test('any writes leave what a plain map would hold, also after reopening', async (t) => {
    const topics = ['one', 'lookup-two']
    const ids = Array.from({ length: 60 }, (_, n) => newNote({}, n % SHARD_COUNT).id)
    const part = fc.constantFrom('', 'é', 'a'.repeat(30_000), 'b'.repeat(30_000))
    const details = fc.record({
      topic: fc.constantFrom(...topics),
      time: fc.nat(5),
      colour: fc.constantFrom('red', 'blue'),
      parts: fc.array(part, { maxLength: 3 }),
    })
    const burst = fc.array(fc.tuple(fc.constantFrom(...ids), fc.option(details)), { minLength: 30 })
    const model = new Map()
    for (const [round, writes] of (await fc.sample(burst, { seed: 2, numRuns: 48 })).entries()) {
      await Promise.all(
        writes.map(([id, written]) => {
          model.set(id, written ? { id, ...written } : undefined)
          return written ? save(database, model.get(id)) : remove(database, { id })
        }),
      )
      if (round % 16 !== 15) continue
      await reopen()
      t.strictSame(
        await Promise.all(ids.map((id) => database.get(NOTE, id))),
        ids.map((id) => model.get(id)),
      )
      for (const topic of topics) {
        const notes = [...model.values()].filter((note) => note?.topic === topic)
        const tallies = {}
        for (const { colour } of notes) tallies[colour] = (tallies[colour] ?? 0) + 1
        t.strictSame(await listed(topic), notes.map(memberOf).sort())
        t.strictSame(Object.fromEntries(await database.tallies(topic)), tallies)
      }
    }
  })

  if (settings.REDIS_URL)
    await t.test('two replicas lose none of each other’s updates', async (t) => {
      const other = await during(t, openDatabase(settings))
      const note = newNote({ time: 0 })
      async function countTo50(replica) {
        for (let n = 0; n < 50; n++)
          await replica.transact(note.id, (transaction) => {
            transaction.put(NOTE, note.id, { ...note, time: (transaction.guess(NOTE, note.id)?.time ?? 0) + 1 })
          })
      }
      await Promise.all([database, other].map(countTo50))
      t.equal((await database.get(NOTE, note.id)).time, 100)
    })

  await t.test('a closed store refuses', async (t) => {
    await database.close()
    await t.rejects(save(database, newNote()), { code: 'store_unavailable' })
    database = await openDatabase(settings)
  })
}

testOnBothStores(t, 'the store contract', (t, store) => conformance(t, store.fresh()))
t.test('the store contract (in memory)', (t) => conformance(t, { DATA_DIR: IN_MEMORY }))
testWithRedis(t, 'the store contract (Cluster)', async (t) => {
  const cluster = await during(t, startCluster())
  await t.test('on three primaries', (t) => conformance(t, cluster.settings))
})
