// A kind of record made for these tests, so that they try the stores without depending on how calls are stored.
import { pino } from 'pino'
import { parseSettings } from '../../src/config/parse-settings.ts'
import { KINDS } from '../../src/kinds.ts'
import { type Commit, type IndexRows, NO_ROWS } from '../../src/store/contract.ts'
import { createStore } from '../../src/store/create-store.ts'
import { Database } from '../../src/store/database.ts'
import { positionAt } from '../../src/store/ids.ts'
import type { Kind } from '../../src/store/kind.ts'
import { CREDENTIALS } from '../fixtures/api-client.ts'
import type { Settings } from '../fixtures/service.ts'

export interface Note {
  id: string
  /** Names the index that lists it, and the group of its tally. One that begins with `lookup` has that use. */
  topic: string
  time: number
  colour: string
  parts: readonly string[]
}

export const topicIndex = (topic: string) => ({ name: topic.startsWith('lookup') ? 'tag' : 'topic', value: topic })
export const memberOf = ({ time, id }: Note): string => positionAt(time) + id

export const NOTE: Kind<Note> = {
  letter: 'z',
  name: 'notes',
  indexUses: { topic: 'counted', tag: 'lookup' },
  encode: ({ topic, time, colour, parts }) => ({ head: JSON.stringify({ topic, time, colour }), parts }),
  decode: (id, { head, parts }) => ({ id, ...JSON.parse(head), parts }),
  indexRows: (note): IndexRows => ({
    entries: [{ ...topicIndex(note.topic), member: memberOf(note) }],
    tallies: [{ group: note.topic, name: note.colour }],
  }),
}

let made = 0

export function newNote(details: Partial<Note> = {}, shard = 0): Note {
  return { id: `z${shard.toString(16)}n${++made}`, topic: 'misc', time: made, colour: 'red', parts: [], ...details }
}

/** The store that these settings choose, in this process. */
export async function openDatabase(settings: Settings): Promise<Database & { close(): Promise<void> }> {
  const log = pino({ level: 'silent' })
  const store = await createStore(parseSettings({ ...CREDENTIALS, ...settings }), [NOTE, ...KINDS], {
    log,
    timeGroup() {},
  })
  const database = Object.assign(new Database(store), { close: () => store.close() })
  await database.open()
  return database
}

export async function save(database: Database, ...notes: Note[]): Promise<void> {
  await Promise.all(notes.map((note) => database.transact(note.id, (change) => change.put(NOTE, note.id, note))))
}

export async function remove(database: Database, ...notes: Pick<Note, 'id'>[]): Promise<void> {
  await Promise.all(notes.map(({ id }) => database.transactEvenWhenFull(id, (change) => change.delete(NOTE, id))))
}

/** A commit that writes these notes, in the belief that none of them exists. */
export function creating(notes: Note[], changes: string[] = []): Commit {
  const writes = notes.map((note) => ({
    id: note.id,
    seen: undefined,
    content: NOTE.encode(note),
    added: NOTE.indexRows(note),
    removed: NO_ROWS,
  }))
  return { writes, changes, version: ++made, evenWhenFull: false }
}
