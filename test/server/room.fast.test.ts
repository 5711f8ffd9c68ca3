import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { Room } from '../../src/server/room.ts'
import { TICK_MS } from '../../src/server/watchlist.ts'
import { ApiError } from '../../src/support/errors.ts'
import { MIB } from '../../src/support/units.ts'
import { until } from '../fixtures/until.ts'

const REQUEST = { rawHeaders: [], url: '' }
const newRoom = (limits) => new Room({ maxRequests: 100, maxBytes: 10 * MIB, requestTimeoutMs: 30_000, ...limits })

function beginUpload(t, room, declaredBytes) {
  const place = room.enter(REQUEST)
  const upload = {
    refusal: undefined,
    send(bytes) {
      room.noteProgress(place, bytes)
      upload.refusal ??= room.hold(place, bytes)
    },
  }
  room.beginUpload(place, declaredBytes, (refusal) => {
    upload.refusal = refusal
  })
  t.teardown(() => room.leave(place))
  return upload
}

t.test('of large uploads that do not fit together, the first finishes', async (t) => {
  const room = newRoom()
  const uploads = [1, 2, 3, 4, 5].map(() => beginUpload(t, room, 8 * MIB))
  for (let sent = 0; sent < 8; sent++) for (const upload of uploads) if (!upload.refusal) upload.send(MIB)
  t.same(
    uploads.map(({ refusal }) => refusal?.code),
    [undefined, ...Array(4).fill('overloaded')],
  )
})

t.test('small requests pass large ones that fill the room, and their headers count', async (t) => {
  const room = newRoom({ maxRequests: 1000 })
  const large = beginUpload(t, room, 10 * MIB)
  large.send(10 * MIB)
  const entries = Array.from({ length: 400 }, () => room.enter({ rawHeaders: ['x', 'x'.repeat(16_000)] }))
  t.same(
    [entries[0], entries[399]].map((entry) => entry instanceof ApiError),
    [false, true],
  )
  t.equal(large.refusal, undefined)
})

t.test('an upload that is behind its pace gives up its bytes, and a slow one that keeps up does not', async (t) => {
  const room = newRoom()
  const [steady, behind] = [beginUpload(t, room, 300_000), beginUpload(t, room, 9 * MIB)]
  behind.send(8 * MIB)
  using _sending = setInterval(() => [steady, behind].map((upload) => upload.refusal ?? upload.send(2000)), 50)
  const newcomer = room.enter(REQUEST)
  await until('a large body has room', () => !room.hold(newcomer, 5 * MIB))
  t.match(behind.refusal, { code: 'overloaded', message: /stalled/ })
  t.ok(room.hold(newcomer, 6 * MIB), 'nobody else makes way')
  t.equal(steady.refusal, undefined)
})

t.test('time in which the process is busy makes no upload a stalled one', async (t) => {
  const room = newRoom({ maxRequests: 1 })
  const upload = beginUpload(t, room, 1000)
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6 * TICK_MS)
  await sleep(0)
  t.type(room.enter(REQUEST), ApiError)
  t.equal(upload.refusal, undefined)
})
