import t from 'tap'
import { isoTime, parseTimestamp } from '../../src/platform/timestamp.ts'

t.test('every spelling of a time is that time, in any year', async (t) => {
  for (const year of ['2026', '0001', '0013', '0099'])
    for (const spelling of ['T12:00:00Z', ' 12:00:00z', 't12:00:00.000000001Z', ' 14:00:00+02:00', 'T07:00:00-0500'])
      t.equal(isoTime(parseTimestamp(`${year}-01-31${spelling}`)), `${year}-01-31T12:00:00.000Z`, year + spelling)
})

t.test('what names no instant is not read', async (t) => {
  for (const text of ['2026-02-30T12:00:00Z', '2026-01-31T24:00:00Z', '2026-01-31T12:00:00', '2026-01-31'])
    t.equal(parseTimestamp(text), undefined, text)
})
