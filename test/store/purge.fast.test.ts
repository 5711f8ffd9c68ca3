import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { scratchDir } from '../fixtures/scratch-dir.ts'
import { during } from '../fixtures/suites.ts'
import { NOTE, newNote, openDatabase, remove, save } from './notes.ts'

t.test('after a purge no file has a deleted text, though SQLite has moved rows between pages', async (t) => {
  const DATA_DIR = scratchDir()
  const database = await during(t, openDatabase({ DATA_DIR }))
  const textOf = (n, factor) => `<n${n}n>`.repeat(20 + ((n * factor) % 150))
  const notes = Array.from({ length: 2000 }, (_, n) => newNote({ parts: [textOf(n, 37)] }))
  await save(database, ...notes)
  const grown = notes.map((note, n) => ({ ...note, parts: [...note.parts, textOf(n, 53)] }))
  await save(database, ...grown)
  const isKept = (n) => (n * 7919) % 11 > 4
  await remove(database, ...notes.filter((_, n) => !isKept(n)))
  await database.store.purge()

  const kept = grown.filter((_, n) => isKept(n))
  await database.close()
  const bytes = readdirSync(DATA_DIR).map((name) => readFileSync(join(DATA_DIR, name), 'latin1'))
  const found = new Set(Array.from(bytes.join().matchAll(/<n(\d+)n>/g), ([, n]) => Number(n)))
  t.strictSame(
    [...found].filter((n) => !isKept(n)),
    [],
  )

  const reopened = await during(t, openDatabase({ DATA_DIR }))
  t.strictSame(await Promise.all(kept.map(({ id }) => reopened.get(NOTE, id))), kept)
})
