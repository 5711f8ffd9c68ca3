import { pino } from 'pino'
import t from 'tap'
import { ThrottledLog } from '../../src/support/throttled-log.ts'
import { controlClock } from '../fixtures/clock.ts'

t.test('a repeat is counted, another cause is written, and a flood of causes is bounded', async (t) => {
  const clock = controlClock(t)
  const lines = []
  const log = new ThrottledLog(pino({}, { write: (line) => lines.push(JSON.parse(line)) }), 'error')
  for (const cause of ['one', 'one', 'two', 'one']) log.write('failed', { err: new Error(cause) })
  t.match(lines.splice(0), { length: 2, 0: { err: { message: 'one' } }, 1: { err: { message: 'two' }, suppressed: 1 } })

  clock.advance(10_000)
  for (let n = 0; n < 1000; n++) log.write('failed', { reason: n })
  t.equal(lines.splice(0).length, 10)
  clock.advance(10_000)
  log.write('failed', { reason: 0 })
  t.match(lines, [{ suppressed: 990 }])
})
