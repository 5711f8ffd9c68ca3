// Fastify verifies each event, and files it under its call with one synced upsert.
import { join } from 'node:path'
import { DatabaseSync, type StatementSync } from 'node:sqlite'
import { callKey, countDone, HOST, PORT, type ToolCallEvent } from './common.ts'
import { rawFastify } from './raw-fastify.ts'
import { isAuthentic } from './signatures.ts'

const database = new DatabaseSync(join(String(process.env.DATA_DIR), 'calls.db'))
database.exec(`
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA cache_size = -64000;
  CREATE TABLE calls (key TEXT PRIMARY KEY, started TEXT, ended TEXT)`)

const upsertOf = (column: string): StatementSync =>
  database.prepare(`
    INSERT INTO calls (key, ${column}) VALUES (?, ?)
    ON CONFLICT DO UPDATE SET ${column} = excluded.${column} WHERE ${column} IS NULL`)
const [start, end] = [upsertOf('started'), upsertOf('ended')]

function* keptCalls(): Iterable<string> {
  const rows = database.prepare("SELECT concat_ws(',', started, ended) AS events FROM calls")
  for (const { events } of rows.all()) yield `[${events}]`
}

const app = rawFastify(keptCalls)
app.post<{ Body: Buffer }>('/webhooks', ({ headers, body }, reply) => {
  if (!isAuthentic(headers, body)) return void reply.code(401).send()
  const text = body.toString()
  const event: ToolCallEvent = JSON.parse(text)
  if ((event.eventType === 'llm.tool_call_completed' ? end : start).run(callKey(event), text).changes) countDone()
  reply.code(204).send()
})

await app.listen({ host: HOST, port: PORT })
