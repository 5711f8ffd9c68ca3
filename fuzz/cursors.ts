import { deepStrictEqual, equal, ok } from 'node:assert/strict'
import type { Random } from '../chaos/random.ts'
import type { CallPage, CallView } from '../src/calls/schemas.ts'
import { formatCursor, parseCursor } from '../src/changes/change-reader.ts'
import { clientCall, serverCall } from '../src/simulator/calls.ts'
import { approvalRequired, completed, started } from '../src/simulator/deliveries.ts'
import type { ApiClient } from '../test/fixtures/api-client.ts'
import type { StreamEvent } from '../test/fixtures/event-stream.ts'
import { startInProcess } from '../test/fixtures/in-process.ts'
import { startRedis } from '../test/fixtures/redis.ts'
import { until } from '../test/fixtures/until.ts'
import type { Fuzzer, Trial } from './fuzzer.ts'
import { mutate, several } from './mutate.ts'

interface Filled {
  api: ApiClient
  calls: CallView[]
  changes: StreamEvent[]
}

const CALLS = 40
const SLIPS = [...'0019azzZ_-.~([+ %é', 'zzzzzzzzz', '000000000', '.0-0']
const FILTERS: Partial<CallView>[] = [
  {},
  { userId: 'user_1' },
  { phase: 'terminal' },
  { isClientTool: true, userId: 'user_0' },
]

async function fill(api: ApiClient): Promise<Filled> {
  const stream = await api.stream()
  const calls = Array.from({ length: CALLS }, (_, n) =>
    (n % 2 === 0 ? clientCall : serverCall)({ userId: `user_${n % 3}` }),
  )
  const tomorrow = new Date(Date.now() + 86_400_000)
  // Side by side, so that changes share a group and a cursor can point into one.
  await Promise.all(calls.map((call, n) => api.record(n % 5 === 0 ? approvalRequired(call, tomorrow) : started(call))))
  let last = ''
  for (const call of calls.slice(0, CALLS / 2)) last = await api.record(completed(call))
  await stream.waitFor('call.ended', last)
  await stream.close()
  return { api, calls: await api.calls(), changes: stream.events }
}

function maybeSlipped(random: Random, cursor: string): string {
  return random.happens(0.2) ? cursor : mutate(random, cursor, SLIPS)
}

/** A page's cursor is a key. Any other text is refused, or else read as a place among the keys. */
const page =
  ({ api, calls }: Filled): Trial =>
  async (random, note) => {
    const [filters, limit, from] = [random.pick(FILTERS), random.between(1, 6), random.between(0, CALLS - 1)]
    const cursor = maybeSlipped(random, calls[from]?.key as string)
    const query = new URLSearchParams(
      Object.entries({ ...filters, limit, cursor }).map((pair) => pair.map(String) as [string, string]),
    )
    note.input(`${query}`)
    const { status, body, text } = await api.get<CallPage>(`/v1/calls?${query}`)
    if (status === 400 && !calls.some(({ key }) => key === cursor)) {
      ok(text.includes('cursor'), text)
      return note.outcome('refused')
    }
    const isWanted = (call: CallView): boolean =>
      Object.entries(filters).every(([name, value]) => Reflect.get(call, name) === value)
    const rest = calls.filter((call) => call.key < cursor && isWanted(call))
    equal(status, 200, text)
    deepStrictEqual(body.calls, rest.slice(0, limit))
    equal(body.nextCursor, rest.length > limit ? rest[limit - 1]?.key : null)
    note.outcome(rest.length > 0 ? 'a page' : 'the end')
  }

/** From an id that it gave, a stream has just what followed. From any other it has a reset, or a tail without a gap. */
const stream =
  ({ api, changes }: Filled): Trial =>
  async (random, note) => {
    const ids = changes.map(({ id }) => id as string)
    const lastEventId = maybeSlipped(random, random.pick(ids)).trim() || '0-0'
    note.input(lastEventId)
    const resumed = await api.stream({}, lastEventId)
    try {
      const isOver = async (): Promise<boolean> => resumed.types.includes('reset') || resumed.lastEventId === ids.at(-1)
      await until('the stream has caught up', isOver, { intervalMs: 1 })
      const found = resumed.events.map(({ id }) => id)
      const isReset = resumed.types.includes('reset')
      if (ids.includes(lastEventId)) deepStrictEqual([isReset, found], [false, ids.slice(ids.indexOf(lastEventId) + 1)])
      else if (isReset) deepStrictEqual([resumed.types, found], [['reset'], ids.slice(-1)])
      else deepStrictEqual(found, ids.slice(ids.length - found.length))
      note.outcome(isReset ? 'reset' : 'resumed')
    } finally {
      await resumed.close()
    }
  }

const spelling: Trial = (random, note) => {
  const offset = (): { time: number; count: number } => ({
    time: random.between(0, 2 ** random.pick([4, 41, 48])),
    count: random.between(0, 2 ** random.pick([4, 32, 48])),
  })
  const cursor = several(random, 1, 16, offset)
  const slipped = mutate(random, formatCursor(cursor), SLIPS)
  note.input({ cursor, slipped })
  deepStrictEqual(parseCursor(formatCursor(cursor)), cursor)
  const read = parseCursor(slipped)
  if (read) equal(formatCursor(read), slipped.replaceAll(/\b0+(?=\w)/g, ''))
  note.outcome(read ? 'read' : 'refused')
}

export const cursors: Fuzzer = {
  summary: 'Cursors of pages and of streams, on both stores, against the whole list',

  async prepare(cleanUp) {
    const closing = <Thing extends { close(): Promise<void> }>(thing: Thing): Thing =>
      cleanUp.adopt(thing, () => thing.close())
    const start = async (settings = {}): Promise<Filled> =>
      fill(closing(await startInProcess({ ...settings, LOG_LEVEL: 'warn', STALL_AFTER: '7d' })).api)
    const [embedded, redis] = [await start(), await start(closing(await startRedis()).settings)]
    return {
      spelling,
      embeddedPage: page(embedded),
      redisPage: page(redis),
      embeddedStream: stream(embedded),
      redisStream: stream(redis),
    }
  },
}
