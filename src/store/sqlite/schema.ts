// SQLite keeps these statements with their comments, so `.schema` in sqlite3 explains the tables.
import { FORMAT_VERSION } from '../contract.ts'
import type { Kind } from '../kind.ts'
import type { Connection } from './connection.ts'

export const MAX_PARTS = 64

export const SCHEMA = `
PRAGMA user_version = ${FORMAT_VERSION};

CREATE TABLE meta (name TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;
INSERT INTO meta VALUES ('first format', ${FORMAT_VERSION});

CREATE TABLE records (
  -- All that toolhook knows. Each kind of record has a view, such as "calls".
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE, -- a letter for the kind, a digit for the shard, and a name
  version INTEGER NOT NULL,
  part_count INTEGER NOT NULL,
  part_rows INTEGER NOT NULL, -- how many of them are not empty
  head TEXT NOT NULL -- JSON
) STRICT;

CREATE TABLE parts (
  -- The large texts of records, such as the deliveries of a call. An empty one has no row.
  key INTEGER PRIMARY KEY,
  record INTEGER AS (key / ${MAX_PARTS}), -- records.number
  part INTEGER AS (key % ${MAX_PARTS}),
  text TEXT NOT NULL
) STRICT;

CREATE TABLE entries (
  -- Sorted sets of records, such as the calls in one state, or the jobs of one queue.
  name TEXT,
  value TEXT,
  member TEXT, -- a time in base 36, and then records.id
  PRIMARY KEY (name, value, member)
) STRICT, WITHOUT ROWID;

CREATE TABLE lookups (
  -- As entries, for sets such as the calls of one conversation. Segments keep new rows together.
  segment INTEGER, name TEXT, value TEXT, member TEXT,
  PRIMARY KEY (segment, name, value, member)
) STRICT, WITHOUT ROWID;

CREATE TABLE segments (
  -- Each has the lookups whose members lie between its start and the next one's.
  number INTEGER PRIMARY KEY, start TEXT NOT NULL UNIQUE, size INTEGER NOT NULL
) STRICT;
INSERT INTO segments (start, size) VALUES ('', 0);

CREATE TABLE new_lookups (
  -- Lookups that wait to be filed in bulk.
  rows TEXT NOT NULL -- JSON: a list of [name, value, member]
) STRICT;

CREATE TABLE tallies (
  -- Counts of records. The group "size:N" has the sizes of the sets named N.
  "group" TEXT, name TEXT, count INTEGER NOT NULL,
  PRIMARY KEY ("group", name)
) STRICT, WITHOUT ROWID;

CREATE TABLE changes (
  -- What /v1/stream sends: a row for each commit, and a word for each change.
  count INTEGER PRIMARY KEY, -- the number of its last change
  time INTEGER NOT NULL,
  words TEXT NOT NULL
) STRICT;
`

export type KindName = Pick<Kind<unknown>, 'letter' | 'name' | 'fields'>

function viewOf({ letter, name, fields = [] }: KindName): string {
  const columns = fields.map((field, n) => `nullif(head ->> ${n}, 0) AS ${field}, `).join('')
  return `CREATE VIEW ${name} AS SELECT number, id, ${columns}head FROM records WHERE id GLOB '${letter}*'`
}

/** Gives each kind its view, and shuts out releases of an older format. It writes only after an upgrade. */
export function updateSchema(sql: Connection, kinds: readonly KindName[]): void {
  const present = new Set(sql.rows<[string]>("SELECT sql FROM sqlite_schema WHERE type = 'view'").flat())
  const outdated = kinds.filter((kind) => !present.has(viewOf(kind)))
  if (outdated.length === 0 && sql.number('PRAGMA user_version') === FORMAT_VERSION) return
  sql.transact(() => {
    for (const kind of outdated) sql.exec(`DROP VIEW IF EXISTS ${kind.name}; ${viewOf(kind)}`)
    sql.exec(`PRAGMA user_version = ${FORMAT_VERSION}`)
  })
}
